// Runs commands inside one sandbox, so that they share its loopback and its processes. See resident.ts.
const { spawn } = require("node:child_process");
const { createInterface } = require("node:readline");

// A command's `pkill node` means its own server.
process.title = "assay-commands";

const { ELECTRON_RUN_AS_NODE, ...inherited } = process.env;
const drainMs = 500;
const chunkBytes = 32 * 1024;
const children = new Map();

const tell = (message) => process.stdout.write(`${JSON.stringify(message)}\n`);

function endGroup(child) {
  try {
    process.kill(-child.pid, "SIGKILL");
  } catch {
    // It has ended already.
  }
}

function run({ id, args, cwd, env }) {
  const options = { cwd, env: { ...inherited, ...env }, detached: true };
  const child = spawn("/bin/sh", args, { ...options, stdio: ["ignore", "pipe", "ignore", "pipe"] });
  child.on("error", (error) => refuse(id, error));
  if (child.pid === undefined) return;
  children.set(id, child);
  tell({ id, pid: child.pid });
  child.stdout.on("data", (data) => {
    for (let at = 0; at < data.length; at += chunkBytes) {
      tell({ id, output: data.toString("base64", at, at + chunkBytes) });
    }
    if (!process.stdout.writableNeedDrain || !children.has(id)) return;
    child.stdout.pause();
    process.stdout.once("drain", () => child.stdout.resume());
  });
  child.on("exit", () => {
    children.delete(id);
    endGroup(child);
    // A process that has left the group may still hold the pipes open.
    setTimeout(() => {
      for (const stream of child.stdio) stream?.destroy();
    }, drainMs);
  });
  child.on("close", (exitCode) => tell({ id, exitCode }));
}

function refuse(id, error) {
  tell({ id, output: Buffer.from(`The command could not start: ${error.message}`).toString("base64") });
  tell({ id, exitCode: 127 });
}

process.stdout.setMaxListeners(0);
createInterface({ input: process.stdin })
  .on("line", (line) => {
    const request = JSON.parse(line);
    try {
      if (request.args) run(request);
      else if (children.has(request.id)) endGroup(children.get(request.id));
    } catch (error) {
      refuse(request.id, error);
    }
  })
  .on("close", () => process.exit());
