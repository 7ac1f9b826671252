import { posix } from "node:path";
import * as z from "zod";
import {
  ancestors,
  type Ecosystem,
  type Folder,
  type Machine,
  readToml,
  watchesOrRewrites,
} from "./ecosystem.ts";

const cargoSchema = z.object({ workspace: z.object({ exclude: z.array(z.string()).catch([]) }).optional() });
const cargoLockSchema = z.object({ package: z.array(z.object({ source: z.string().optional() })).catch([]) });
const workspaceOf = async (folder: Folder) =>
  (await readToml(await folder.read("Cargo.toml"), cargoSchema)).workspace;

export const go: Ecosystem = {
  name: "go",
  async checks(folder) {
    if (!folder.has("go.mod")) return {};
    // `go vet` compiles every package, and unlike `go build` it leaves no program behind.
    return { test: "go test ./...", lint: "go vet ./..." };
  },
  async setup(folder) {
    if (!folder.has("go.mod")) return null;
    const downloads = folder.has("go.sum") && !folder.has("vendor/modules.txt");
    return {
      commands: downloads ? ["go mod download"] : [],
      manifests: ["go.mod", "go.sum", "go.work", "go.work.sum"].filter(folder.has),
    };
  },
};

export const cargo: Ecosystem = {
  name: "cargo",
  async checks(folder) {
    if (!folder.has("Cargo.toml")) return {};
    return { test: (await workspaceOf(folder)) ? "cargo test --workspace" : "cargo test" };
  },
  async reaches(folder, inner) {
    const [outer, own] = await Promise.all([workspaceOf(folder), workspaceOf(inner)]);
    const path = `${posix.relative(folder.path, inner.path)}/`;
    return (
      outer !== undefined && !own && !outer.exclude.some((each) => path.startsWith(posix.join(each, "/")))
    );
  },
  async setup(folder) {
    if (!folder.has("Cargo.toml")) return null;
    // Without a lockfile, fetching would write one.
    const locked = await readToml(await folder.read("Cargo.lock"), cargoLockSchema);
    return {
      commands: locked.package.some(({ source }) => source) ? ["cargo fetch"] : [],
      manifests: folder.files.filter((path) => /(^|\/)Cargo\.(toml|lock)$/.test(path)),
    };
  },
};

const gradleScripts = ["build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts"];

/** Two builds run the same tests, so one will do. Maven goes first: Gradle's wrapper needs hosts that the sandbox closes. */
function jvmBuildOf({ has }: Folder, { hasProgram }: Machine): "maven" | "gradle" | undefined {
  if (!gradleScripts.some(has)) return has("pom.xml") ? "maven" : undefined;
  if (!has("pom.xml")) return "gradle";
  const onlyGradleStarts = !has("mvnw") && !hasProgram("mvn") && (has("gradlew") || hasProgram("gradle"));
  return onlyGradleStarts ? "gradle" : "maven";
}

const needsArchive =
  /<type>(test-jar|war|zip)<|<classifier>(tests|shaded)<|<goal>unpack(-dependencies)?<|<relocation>/;

/** `test` stops before any module is packed, and one module may need another's archive. */
async function mavenPhase(folder: Folder): Promise<string> {
  if (!(await folder.read("pom.xml")).includes("<module>")) return "test";
  const poms = await Promise.all(folder.files.filter((path) => path.endsWith("/pom.xml")).map(folder.read));
  return poms.some((text) => needsArchive.test(text)) ? "-Dmaven.javadoc.skip=true package" : "test";
}

export const maven: Ecosystem = {
  name: "maven",
  async checks(folder, machine) {
    if (jvmBuildOf(folder, machine) !== "maven") return {};
    const [wrapper, call] = machine.windows ? ["mvnw.cmd", ".\\mvnw.cmd"] : ["mvnw", "sh ./mvnw"];
    return { test: `${folder.has(wrapper) ? call : "mvn"} -B --fail-at-end ${await mavenPhase(folder)}` };
  },
  reaches: async (folder, inner) => folder.has("pom.xml") && isListedAbove(inner, ["pom.xml"]),
};

export const gradle: Ecosystem = {
  name: "gradle",
  async checks(folder, machine) {
    if (jvmBuildOf(folder, machine) !== "gradle") return {};
    // A wrapper committed on Windows is often not executable, and older ones need bash.
    const [wrapper, call] = machine.windows
      ? ["gradlew.bat", ".\\gradlew.bat"]
      : ["gradlew", "bash ./gradlew"];
    return { test: `${folder.has(wrapper) ? call : "gradle"} test --no-daemon --continue` };
  },
  reaches: (_, inner) => isListedAbove(inner, ["settings.gradle", "settings.gradle.kts"]),
};

async function isListedAbove(module: Folder, files: string[]): Promise<boolean> {
  const texts = await Promise.all(ancestors(module).flatMap((folder) => files.map(folder.read)));
  return texts.some((text) => text.split(/[\s<>"':/]+/).includes(posix.basename(module.path)));
}

const rule = /^([\w .-]+)::?(?![:=])(.*)((?:\n\t.*)*)/gm;

export const make: Ecosystem = {
  name: "make",
  async checks(folder) {
    const file = ["GNUmakefile", "makefile", "Makefile"].find(folder.has);
    if (!file) return {};
    const rules = [...(await folder.read(file)).replaceAll("\r", "").matchAll(rule)];
    const rulesFor = (target: string) =>
      rules.filter(([, targets = ""]) => targets.split(" ").includes(target));
    const isSafe = (target: string) => {
      const reached = new Set([target]);
      for (const each of reached) {
        for (const [text, , needs = ""] of rulesFor(each)) {
          if (watchesOrRewrites(text)) return false;
          for (const need of needs.match(/[\w.-]+/g) ?? []) reached.add(need);
        }
      }
      return true;
    };
    const first = (...targets: string[]) => {
      const target = targets.find((each) => rulesFor(each).length > 0 && isSafe(each));
      return target && `make ${target}`;
    };
    return {
      test: first("test", "tests", "check"),
      lint: first("lint"),
      types: first("typecheck"),
      build: first("build"),
    };
  },
};
