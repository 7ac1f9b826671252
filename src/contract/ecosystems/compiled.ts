import type { Ecosystem } from "./ecosystem.ts";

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
    const isWorkspace = /^\s*\[workspace[\].]/m.test(await folder.read("Cargo.toml"));
    return { test: isWorkspace ? "cargo test --workspace" : "cargo test" };
  },
  async setup(folder) {
    if (!folder.has("Cargo.toml")) return null;
    // Without a lockfile, fetching would write one.
    const downloads = /^source = /m.test(await folder.read("Cargo.lock"));
    return {
      commands: downloads ? ["cargo fetch"] : [],
      manifests: folder.files.filter((path) => /(^|\/)Cargo\.(toml|lock)$/.test(path)),
    };
  },
};

export const maven: Ecosystem = {
  name: "maven",
  async checks(folder, { windows }) {
    if (!folder.has("pom.xml")) return {};
    const [wrapper, call] = windows ? ["mvnw.cmd", ".\\mvnw.cmd"] : ["mvnw", "sh ./mvnw"];
    return { test: `${folder.has(wrapper) ? call : "mvn"} -B --fail-at-end test` };
  },
};

export const gradle: Ecosystem = {
  name: "gradle",
  async checks(folder, { windows }) {
    const scripts = ["build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts"];
    if (!scripts.some(folder.has)) return {};
    // A wrapper committed on Windows is often not executable, and older ones need bash.
    const [wrapper, call] = windows ? ["gradlew.bat", ".\\gradlew.bat"] : ["gradlew", "bash ./gradlew"];
    return { test: `${folder.has(wrapper) ? call : "gradle"} test --no-daemon --continue` };
  },
};
