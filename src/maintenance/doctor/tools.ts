import { tmpdir } from "node:os";
import { execa } from "execa";
import { browserAdvice, findBrowser } from "../../platform/browser.ts";
import { commandEnvironment } from "../../platform/environment.ts";
import { isVersionAtLeast } from "../../platform/text.ts";
import type { Diagnosis } from "../../protocol/doctor.ts";
import { broken, note, ok } from "./diagnosis.ts";

const versionTimeoutMs = 10_000;

export async function testGit(): Promise<Diagnosis> {
  const version = await versionOf("git");
  const fix = "Install git 2.38 or later, and put it on PATH.";
  if (!version) return broken("git", "It is not on PATH, or does not start.", fix);
  return isVersionAtLeast(version, "2.38")
    ? ok("git", version)
    : broken("git", `${version} is too old.`, fix);
}

export function testNode(): Diagnosis {
  const version = process.versions.node;
  return isVersionAtLeast(version, "20")
    ? ok("node", version)
    : broken("node", `${version} is too old.`, "Install Node 20 or later.");
}

export async function testGh(): Promise<Diagnosis> {
  const version = await versionOf("gh");
  return version
    ? ok("gh", version)
    : note("gh", "It is not on PATH. No run needs it.", "To work with pull requests, install GitHub's CLI.");
}

/** The one that a rendered check would use. */
export async function testBrowser({ needed }: { needed: boolean }): Promise<Diagnosis> {
  const lacking = (cause: string) =>
    needed
      ? broken("browser", cause, browserAdvice)
      : note("browser", `${cause} Only rendered checks need one.`, browserAdvice);
  const browser = findBrowser();
  if (typeof browser !== "string") return lacking(browser.message);
  // There, `--version` would open a window.
  if (process.platform === "win32") return ok("browser", browser);
  const version = await versionOf(browser);
  return version ? ok("browser", `${browser} ${version}`) : lacking(`${browser} does not start.`);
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
