import { existsSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { execa } from "execa";
import { commandEnvironment } from "../../platform/environment.ts";
import type { Diagnosis } from "../../protocol/doctor.ts";
import { broken, note, ok } from "./diagnosis.ts";

const versionTimeoutMs = 10_000;

const browsers = [
  "google-chrome",
  "google-chrome-stable",
  "chromium",
  "chromium-browser",
  "microsoft-edge",
  "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
  "/Applications/Microsoft Edge.app/Contents/MacOS/Microsoft Edge",
  "/Applications/Chromium.app/Contents/MacOS/Chromium",
];

export async function testGit(): Promise<Diagnosis> {
  const version = await versionOf("git");
  const fix = "Install git 2.38 or later, and put it on PATH.";
  if (!version) return broken("git", "It is not on PATH, or does not start.", fix);
  return isAtLeast(version, "2.38") ? ok("git", version) : broken("git", `${version} is too old.`, fix);
}

export function testNode(): Diagnosis {
  const version = process.versions.node;
  return isAtLeast(version, "20")
    ? ok("node", version)
    : broken("node", `${version} is too old.`, "Install Node 20 or later.");
}

export async function testGh(): Promise<Diagnosis> {
  const version = await versionOf("gh");
  return version
    ? ok("gh", version)
    : note("gh", "It is not on PATH. No run needs it.", "To work with pull requests, install GitHub's CLI.");
}

export async function testBrowser(): Promise<Diagnosis> {
  const found = process.platform === "win32" ? windowsBrowser() : await posixBrowser();
  if (found) return ok("browser", found);
  return note(
    "browser",
    "None was found. Only checks of pages need one.",
    "Install Chrome, Edge or Chromium.",
  );
}

async function posixBrowser(): Promise<string | undefined> {
  for (const browser of browsers) {
    const version = await versionOf(browser);
    if (version) return `${browser} ${version}`;
  }
  return undefined;
}

/** There, `--version` would open a window. */
function windowsBrowser(): string | undefined {
  const programs = ["Google/Chrome/Application/chrome.exe", "Microsoft/Edge/Application/msedge.exe"];
  return ["ProgramFiles", "ProgramFiles(x86)", "LOCALAPPDATA"]
    .flatMap((variable) => process.env[variable] ?? [])
    .flatMap((folder) => programs.map((program) => join(folder, program)))
    .find((file) => existsSync(file));
}

/** Not in the project's folder, where Windows would look for the program first. */
async function versionOf(program: string): Promise<string | undefined> {
  const { failed, stdout } = await execa(program, ["--version"], {
    cwd: tmpdir(),
    env: { ...commandEnvironment(), GH_NO_UPDATE_NOTIFIER: "1" },
    extendEnv: false,
    stdin: "ignore",
    timeout: versionTimeoutMs,
    reject: false,
  });
  return failed ? undefined : /\d+(\.\d+)+/.exec(stdout)?.[0];
}

function isAtLeast(version: string, least: string): boolean {
  return version.localeCompare(least, "en", { numeric: true }) >= 0;
}
