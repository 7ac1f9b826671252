// Starts the CLI's script with the code that V8 compiled for it last time. Compiling is most of a short
// command, and Node 20 has no compile cache of its own.
import { createHash } from "node:crypto";
import { mkdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { Script } from "node:vm";
import { digest } from "./platform/digest.ts";
import { userFolders } from "./platform/paths.ts";

/** From the build: the path of the script, which is all ASCII, with a hash of its text in the name. */
declare const SCRIPT: string;

/** A command that lasts this long may have compiled more than the cache holds, and can spare the time to store it. */
const longCommandSeconds = 1;
/** Storing costs as much as the cache saves, so commands that follow each other closely do not all do it. */
const renewAfterMs = 60_000;
const sealBytes = 20;

const scriptFile = fileURLToPath(new URL(SCRIPT, import.meta.url));
/** `status` needs little of the code, and would spend much of its time on loading the rest. */
const purpose = process.argv.includes("status") ? "status" : "any";
const cacheName = `${digest([import.meta.url, process.execPath], 12)}-${purpose}`;
const cacheFile = join(userFolders().cache, "compiled", cacheName);

/** V8 checks only the length of the text that its code was made for, and would run damaged code. */
function seal(code: Buffer): Buffer {
  return createHash("sha1").update(SCRIPT).update(code).digest();
}

function loadCode(): Buffer | undefined {
  try {
    const stored = readFileSync(cacheFile);
    const code = stored.subarray(sealBytes);
    return seal(code).equals(stored.subarray(0, sealBytes)) ? code : undefined;
  } catch {
    return undefined;
  }
}

function storeCode(code: Buffer): void {
  try {
    mkdirSync(dirname(cacheFile), { recursive: true, mode: 0o700 });
    writeFileSync(cacheFile, Buffer.concat([seal(code), code]));
  } catch {
    // The next start is only slower.
  }
}

function isWorthRenewing(): boolean {
  if (process.uptime() <= longCommandSeconds) return false;
  const storedAt = statSync(cacheFile, { throwIfNoEntry: false })?.mtimeMs ?? 0;
  return Math.abs(Date.now() - storedAt) > renewAfterMs;
}

const cachedData = loadCode();
const script = new Script(readFileSync(scriptFile, "latin1"), { filename: scriptFile, cachedData });
process.on("exit", () => {
  if (!cachedData || script.cachedDataRejected || isWorthRenewing()) storeCode(script.createCachedData());
});
script.runInThisContext()(require, scriptFile);
