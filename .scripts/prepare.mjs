// Runs before anything is installed, so it uses only what Node has.
import { spawnSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";

export const root = resolve(fileURLToPath(import.meta.url), "../..");
export const cli = join(root, "dist", "cli.js");

const buildInputs = [
  "src",
  "webview",
  "media",
  ".scripts",
  "esbuild.mjs",
  "package.json",
  "package-lock.json",
];

/** Runs npm with fixed words, and returns its output. A failure shows that, and ends this process. */
export function npm(...words) {
  const options = { cwd: root, encoding: "utf8", maxBuffer: 2 ** 28, shell: process.platform === "win32" };
  const { status, error, stdout, stderr } = spawnSync("npm", words, options);
  if (status === 0) return stdout;
  console.error(error?.message ?? stdout + stderr);
  console.error(`\`npm ${words.join(" ")}\` failed in ${root}. Put right what it reports, then try again.`);
  process.exit(2);
}

export function installIfNeeded() {
  if (Number.parseInt(process.versions.node, 10) < 20) {
    console.error(`Assay needs Node 20 or later, and this is ${process.version}. Install a newer Node.`);
    process.exit(2);
  }
  if (isInstalled()) return;
  console.error("Installing dependencies…");
  // The npm that started this script hands its own flags down.
  const here = ["--global=false", "--location=project", "--dry-run=false"];
  npm("install", ...here, "--no-save", "--include=dev", "--no-audit", "--no-fund", "--loglevel=error");
}

export function buildIfNeeded() {
  if (changedAt(cli) > Math.max(...buildInputs.map((input) => changedAt(join(root, input))))) return;
  console.error("Building…");
  npm("run", "build");
}

/** npm records what it installed. Optional packages are those for other systems. */
function isInstalled() {
  const record = join(root, "node_modules", ".package-lock.json");
  if (!existsSync(record)) return false;
  const installed = packagesIn(record);
  return Object.entries(packagesIn(join(root, "package-lock.json"))).every(
    ([path, { version, optional }]) => path === "" || optional || installed[path]?.version === version,
  );
}

function packagesIn(lockfile) {
  return JSON.parse(readFileSync(lockfile, "utf8")).packages;
}

/** The latest change to a file, or to anything in a folder. Zero when there is none. */
function changedAt(path) {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats?.isDirectory()) return stats?.mtimeMs ?? 0;
  return Math.max(stats.mtimeMs, ...readdirSync(path).map((name) => changedAt(join(path, name))));
}
