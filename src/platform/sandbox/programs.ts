import { accessSync, constants } from "node:fs";
import { delimiter, isAbsolute, join } from "node:path";
import { AssayError } from "../../protocol/errors.ts";
import { nextStep } from "../../protocol/next-steps.ts";

export interface SandboxPrograms {
  bash: string;
  /** Linux only. */
  bwrap?: string;
  socat?: string;
}

const packages = { bwrap: "bubblewrap", socat: "socat", bash: "bash", which: "which" };

/** Found once on Assay's own PATH, since a command's PATH starts in folders that an Executor writes. */
export function findPrograms(platform = process.platform): SandboxPrograms {
  if (platform === "darwin") return { bash: "/bin/bash" };
  if (platform !== "linux") {
    throw unavailable(
      `Assay has none for ${platform === "win32" ? "Windows" : platform}`,
      "Work in WSL 2 or a Linux container",
    );
  }
  const missing = Object.entries(packages).flatMap(([program, name]) => (findProgram(program) ? [] : name));
  if (missing.length > 0) {
    throw unavailable(
      `it needs ${missing.join(" and ")}`,
      `Install that, for example with \`sudo apt install ${missing.join(" ")}\``,
    );
  }
  return { bash: findProgram("bash") ?? "bash", bwrap: findProgram("bwrap"), socat: findProgram("socat") };
}

/** Explains a trial command that printed `output` and failed. */
export function trialFailure(output: string): AssayError {
  const said = output.trim().split("\n")[0] || "a trial command failed";
  if (said.includes("sandbox_apply")) {
    return unavailable(`macOS starts none inside another (${said})`, "Start Assay outside the other sandbox");
  }
  if (!/bwrap: .*(namespace|uid map|RTM_NEWADDR|Operation not permitted|Permission denied)/i.test(said)) {
    return unavailable(said, "Put that right");
  }
  return unavailable(
    `this system blocks user namespaces (${said})`,
    "On Ubuntu 24.04 or later, give bwrap an AppArmor profile with `userns,`; elsewhere set the sysctl user.max_user_namespaces above 0, or let the container create them",
  );
}

function unavailable(cause: string, fix: string): AssayError {
  return new AssayError("sandbox_unavailable", `The sandbox cannot start: ${cause}.`, [
    `${fix}.`,
    nextStep("turn_sandbox_off"),
  ]);
}

export function findProgram(name: string, searchPath = process.env.PATH): string | undefined {
  const folders = (searchPath ?? "").split(delimiter).filter((folder) => isAbsolute(folder));
  return folders.map((folder) => join(folder, name)).find(isExecutable);
}

export function isExecutable(file: string): boolean {
  try {
    accessSync(file, constants.X_OK);
    return true;
  } catch {
    return false;
  }
}
