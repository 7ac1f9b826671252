// Starts the CLI's scripts with the code that V8 compiled for them last time. Compiling is most of a short
// command, and Node 20 has no compile cache of its own.
import { createHash } from "node:crypto";
import { mkdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { Script } from "node:vm";
import { digest } from "./platform/digest.ts";
import { userFolders } from "./platform/paths.ts";

/** From the build: the main script. Each is `chunks/NAME-HASH.js`, all ASCII, with a hash of its text in the name. */
declare const SCRIPT: string;

/** A command that lasts this long may have compiled more than the cache holds, and can spare the time to store it. */
const longCommandSeconds = 1;
/** Storing costs as much as the cache saves, so commands that follow each other closely do not all do it. */
const renewAfterMs = 60_000;
const sealBytes = 20;

/** `status` needs little of the code, and would spend much of its time on loading the rest. */
const purpose = process.argv.includes("status") ? "status" : "any";
const cacheName = `${digest([import.meta.url, process.execPath], 12)}-${purpose}`;
const cachePrefix = join(userFolders().cache, "compiled", cacheName);

/** V8 checks only the length of the text that its code was made for, and would run damaged code. */
function seal(path: string, code: Buffer): Buffer {
  return createHash("sha1").update(path).update(code).digest();
}

function loadCode(path: string, cacheFile: string): Buffer | undefined {
  try {
    const stored = readFileSync(cacheFile);
    const code = stored.subarray(sealBytes);
    return seal(path, code).equals(stored.subarray(0, sealBytes)) ? code : undefined;
  } catch {
    return undefined;
  }
}

function storeCode(path: string, cacheFile: string, code: Buffer): void {
  try {
    mkdirSync(dirname(cacheFile), { recursive: true, mode: 0o700 });
    writeFileSync(cacheFile, Buffer.concat([seal(path, code), code]));
  } catch {
    // The next start is only slower.
  }
}

function isWorthRenewing(cacheFile: string): boolean {
  if (process.uptime() <= longCommandSeconds) return false;
  const storedAt = statSync(cacheFile, { throwIfNoEntry: false })?.mtimeMs ?? 0;
  return Math.abs(Date.now() - storedAt) > renewAfterMs;
}

/** What each script that has run exports, by its path. */
const exported = new Map<string, unknown>();
const atExit: (() => void)[] = [];
process.on("exit", () => {
  for (const store of atExit) store();
});

function runScript(path: string): unknown {
  const url = new URL(path, import.meta.url);
  const filename = fileURLToPath(url);
  const cacheFile = `${cachePrefix}-${basename(path).split("-")[0]}`;
  const cachedData = loadCode(path, cacheFile);
  const script = new Script(readFileSync(filename, "latin1"), { filename, cachedData });
  const isMissing = !cachedData || script.cachedDataRejected;
  atExit.push(() => {
    if (isMissing || isWorthRenewing(cacheFile)) storeCode(path, cacheFile, script.createCachedData());
  });
  const module = { exports: {} };
  script.runInThisContext()(load, url.href, module);
  return module.exports;
}

/** The scripts' `require`. */
function load(name: string): unknown {
  if (!name.startsWith("chunks/")) return require(name);
  if (!exported.has(name)) exported.set(name, runScript(name));
  return exported.get(name);
}

load(SCRIPT);
