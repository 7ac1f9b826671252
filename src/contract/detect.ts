import { posix } from "node:path";
import { listFiles, objectCache, readBlobText } from "../platform/commits.ts";
import type { Repository } from "../platform/repository.ts";
import { findProgram } from "../platform/sandbox/programs.ts";
import { addChecks, declaredCheck, freeId } from "./checks.ts";
import type { Check, Contract } from "./contract.ts";
import { cargo, go, gradle, make, maven } from "./ecosystems/compiled.ts";
import {
  type Ecosystem,
  type Folder,
  isAuxiliary,
  type Machine,
  type PackageManager,
  quote,
  rootFolder,
  type Setup,
} from "./ecosystems/ecosystem.ts";
import { cmake, meson } from "./ecosystems/native.ts";
import { node } from "./ecosystems/node.ts";
import { python } from "./ecosystems/python.ts";

interface Found {
  kind: Check["kind"];
  run: string;
  cwd: string;
  ecosystem: string;
}

export const ecosystems = [node, python, go, cargo, maven, gradle, cmake, meson];
const kinds = ["test", "lint", "types", "build"] as const;
/** A folder with one of these is a project. */
export const manifestNames = [
  "package.json",
  "pyproject.toml",
  "setup.py",
  "requirements.txt",
  "go.mod",
  "Cargo.toml",
  "pom.xml",
  "build.gradle",
  "build.gradle.kts",
];

/** The project's own checks: the root's or, when it has no tests, also those of projects one or two folders down. */
export async function detectChecks(repository: Repository, commit: string): Promise<Check[]> {
  const root = await openCommit(repository, commit);
  const found = await findIn(root, ecosystems);
  const hasTests = () => found.some(({ kind }) => kind === "test");
  // A Makefile beside CMake or Meson may still have the linter.
  if (found.every(({ kind, ecosystem }) => kind !== "test" || [cmake.name, meson.name].includes(ecosystem))) {
    const made = await findIn(root, [make]);
    found.push(...made.filter(({ kind }) => !found.some((other) => other.kind === kind)));
  }
  if (!hasTests()) {
    const manifests = root.files.filter(
      (path) =>
        /^([^/]+\/){1,2}[^/]+$/.test(path) &&
        manifestNames.includes(posix.basename(path)) &&
        !isAuxiliary(path),
    );
    for (const path of [...new Set(manifests.map(posix.dirname))].sort()) {
      const isCovered = found.some(({ cwd, kind }) => kind === "test" && path.startsWith(`${cwd}/`));
      if (!isCovered) found.push(...(await findIn(root.at(path), ecosystems)));
    }
  }
  return nameChecks(found);
}

type Checked = Pick<Contract, "checks" | "detectsLate">;

/** The contract's checks and, where the base had none of the project's own, those detected on `commit`. */
export async function checksOn(repository: Repository, commit: string, contract: Checked): Promise<Check[]> {
  if (contract.checks.length > 0 && !contract.detectsLate) return contract.checks;
  return addChecks(await detectChecks(repository, commit), contract.checks).checks;
}

/** Declared commands replace the detected ones, but the detected manifests still say when to run them again. */
export async function detectSetup(
  repository: Repository,
  commit: string,
  contract: Checked & Pick<Contract, "setup">,
): Promise<Setup> {
  const root = await openCommit(repository, commit);
  const machine = thisMachine();
  const checks = await checksOn(repository, commit, contract);
  const commands: string[] = [];
  const manifests: string[] = [];
  const managers: PackageManager[] = [];
  for (const path of new Set([".", ...checks.map(({ cwd }) => cwd)])) {
    const enter = path === "." ? "" : `cd ${quote(`./${path}`, machine)} && `;
    for (const ecosystem of ecosystems) {
      const setup = await ecosystem.setup?.(root.at(path), machine);
      commands.push(...(setup?.commands ?? []).map((command) => enter + command));
      manifests.push(...(setup?.manifests ?? []).map((file) => posix.join(path, file)));
      managers.push(
        ...(setup?.managers ?? []).filter(({ name }) => !managers.some((known) => known.name === name)),
      );
    }
  }
  if (contract.setup?.length) manifests.push(...declaredInputs(root, contract.setup));
  return {
    commands: contract.setup ?? commands,
    manifests: [...new Set(manifests)].sort(),
    ...(managers.length > 0 && { managers }),
  };
}

/** Declared setup may install anything anywhere: every manifest counts, and every file that it names. */
function declaredInputs(root: Folder, commands: string[]): string[] {
  const manifest =
    /(^|\/)(package(-lock)?\.json|[^/]+[.-]lock(\.yaml|b)?|requirements[^/]*\.txt|pyproject\.toml|Gemfile|Pipfile|composer\.json)$/;
  const words = commands.flatMap((command) => command.split(/[\s"'=;&|<>()]+/)).map(posix.normalize);
  return [...root.files.filter((path) => manifest.test(path)), ...words.filter(root.has)];
}

async function findIn(folder: Folder, candidates: Ecosystem[]): Promise<Found[]> {
  const found = candidates.map(async ({ name, checks }) => {
    const commands = await checks(folder, thisMachine());
    return kinds.flatMap((kind) => {
      const run = commands[kind];
      return run ? [{ kind, run, cwd: folder.path, ecosystem: name }] : [];
    });
  });
  return (await Promise.all(found)).flat();
}

/** A check is named for its kind. Among several of a kind, each adds its folder or its ecosystem. */
function nameChecks(found: Found[]): Check[] {
  const checks: Check[] = [];
  for (const { kind, run, cwd, ecosystem } of found) {
    const isAlone = found.filter((other) => other.kind === kind).length === 1;
    const suffix = cwd === "." ? ecosystem : asId(posix.basename(cwd));
    const id = freeId(isAlone ? kind : `${kind}-${suffix}`, checks);
    checks.push({ ...declaredCheck(id, run), origin: "detected", kind, cwd });
  }
  return checks;
}

export function asId(name: string): string {
  return name.replace(/[^\p{L}\p{N}]+/gu, "-");
}

export function thisMachine(): Machine {
  return {
    windows: process.platform === "win32",
    hasVirtualEnv: Boolean(process.env.VIRTUAL_ENV),
    hasProgram,
  };
}

function hasProgram(name: string): boolean {
  const endings = process.platform === "win32" ? [".exe", ".cmd", ".bat"] : [""];
  return endings.some((ending) => findProgram(name + ending));
}

/** Enough for a base, a candidate and the trees made from the two. */
const openCommits = objectCache<Folder>(4);

export function openCommit(repository: Repository, commit: string): Promise<Folder> {
  return openCommits(repository, commit, async () =>
    rootFolder(await listFiles(repository, commit), (path) => readBlobText(repository, commit, path)),
  );
}
