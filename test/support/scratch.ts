import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  realpathSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";

let root: string | undefined;

/** A new empty folder. Its name has a space and an accent, so every test also covers such paths. */
export function scratchFolder(name = "my café") {
  // Only the native call expands the short names in Windows' temp folder, as git does.
  root ??= realpathSync.native(mkdtempSync(join(tmpdir(), "assay-test-")));
  const folder = join(mkdtempSync(join(root, "t")), name);
  mkdirSync(folder);
  return folder;
}

/** Writes files by relative path; `null` deletes one. */
export function writeFiles(folder: string, files: Record<string, string | Uint8Array | null>) {
  for (const [path, content] of Object.entries(files)) {
    const file = join(folder, path);
    if (content === null) {
      rmSync(file, { force: true, recursive: true });
      continue;
    }
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, content);
  }
}

/** Each costs many runs of a suite, so a test of something else goes without. Flags turn them on again. */
export const checksAlone = { mutate: "off", challenge: "off" };

/** A folder for `ASSAY_HOME`, with this user config. */
export function assayHome(
  { settings, ...config }: { settings?: object; [key: string]: unknown } = {},
  home = scratchFolder("assay home"),
) {
  writeFiles(home, {
    "config.yaml": JSON.stringify({ ...config, settings: { ...checksAlone, ...settings } }),
  });
  shareCompiledCli(home);
  return home;
}

/** A folder for `ASSAY_HOME` with no settings, as a new user has it. */
export const defaultsHome = () => assayHome({ settings: { mutate: undefined, challenge: undefined } });

/** A new home would else start by compiling the CLI again. */
function shareCompiledCli(home: string) {
  const link = join(home, "cache/compiled");
  if (!process.env.ASSAY_TEST_CLI || existsSync(link)) return;
  const shared = join(dirname(process.env.ASSAY_TEST_CLI), "compiled");
  for (const folder of [shared, dirname(link)]) mkdirSync(folder, { recursive: true });
  symlinkSync(shared, link, "junction");
}

/** Keeps the machine's keys and Assay settings out of this process and its children. */
export function isolateEnvironment() {
  for (const name of Object.keys(process.env)) {
    if (/API_KEY|_TOKEN$|BASE_URL|^ASSAY_(?!TEST_)/.test(name)) delete process.env[name];
  }
  process.env.ASSAY_HOME = assayHome();
}

export function removeScratch() {
  if (root) rmSync(root, { recursive: true, force: true, maxRetries: 3 });
  root = undefined;
}
