import { accessSync, constants, statSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, isAbsolute, join } from "node:path";
import { AssayError } from "../protocol/errors.ts";

const programNames = [
  "google-chrome-stable",
  "google-chrome",
  "microsoft-edge-stable",
  "microsoft-edge",
  "chromium",
  "chromium-browser",
];

export const browserAdvice = "Install Chrome, Edge or Chromium, or set CHROME_PATH to its program.";

/** The machine's Chrome, Edge or Chromium, or why there is none. One that the Owner named has no stand-in. */
export function findBrowser(): string | AssayError {
  const variable = ["CHROME_PATH", "CHROME_BIN"].find((name) => process.env[name]);
  const named = variable && process.env[variable];
  const found = (named ? [named] : usualPlaces()).find(isProgram);
  const cause = named
    ? `${variable} is ${named}, which is not the full path of a program.`
    : "No browser was found.";
  return found ?? new AssayError("no_browser", cause, browserAdvice);
}

function usualPlaces(): string[] {
  const { env, platform } = process;
  if (platform === "win32") {
    const programs = ["Google/Chrome/Application/chrome.exe", "Microsoft/Edge/Application/msedge.exe"];
    const roots = [env.PROGRAMFILES, env["PROGRAMFILES(X86)"], env.LOCALAPPDATA];
    return programs.flatMap((program) => roots.flatMap((root) => (root ? join(root, program) : [])));
  }
  const folders = (env.PATH ?? "").split(delimiter);
  const onPath = programNames.flatMap((name) => folders.map((folder) => join(folder, name)));
  if (platform !== "darwin") return onPath;
  const applications = ["Google Chrome", "Microsoft Edge", "Chromium"].flatMap((name) =>
    ["/", homedir()].map((root) => join(root, "Applications", `${name}.app/Contents/MacOS`, name)),
  );
  return [...applications, ...onPath];
}

/** A relative path would be looked up in the project. */
function isProgram(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return isAbsolute(path) && statSync(path).isFile();
  } catch {
    return false;
  }
}
