// Fills a small disk under a run, frees it, and prints what happened. It must run in a mount namespace of its own.
import { execFileSync } from "node:child_process";
import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { crashSite } from "./crashes.ts";
import { isolateEnvironment, removeScratch, scratchFolder } from "./scratch.ts";

const [place, fullAtRequest] = process.argv.slice(2);
const diskBytes = 8 * 2 ** 20;

isolateEnvironment();
const disk = scratchFolder("small disk");
execFileSync("mount", ["-t", "tmpfs", "-o", `size=${diskBytes}`, "tmpfs", disk]);
const folder = join(disk, place);
mkdirSync(folder);
const filler = join(disk, "filler");

function fill() {
  try {
    writeFileSync(filler, Buffer.alloc(diskBytes));
  } catch {
    // It has taken all that was left.
  }
}

const site = await crashSite(place === "repository" ? { root: folder } : { home: folder });
const sent = () => site.model.requests.agent.length + site.model.requests.judge.length;
const outcome = ({ exitCode, stdout }) => ({ exitCode, json: JSON.parse(stdout) });
site.hooks.onRequest = async () => {
  if (sent() === Number(fullAtRequest)) fill();
};
try {
  if (fullAtRequest === "0") fill();
  const stopped = outcome(await site.pursue());
  const whileFull = { processes: site.processes(), faults: site.faults() };
  const status = outcome(await site.assay("status"));
  const resumedWhileFull = outcome(await site.pursue());
  rmSync(filler);
  const resumed = outcome(await site.pursue());
  const faults = site.faultsAtEnd(0);
  console.log(JSON.stringify({ disk, stopped, whileFull, status, resumedWhileFull, resumed, faults }));
} finally {
  site.model.close();
  execFileSync("umount", [disk]);
  removeScratch();
}
