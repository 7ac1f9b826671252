const { readFileSync, writeFileSync } = require("node:fs");
const { join } = require("node:path");
const vscode = require("vscode");

/** This thread's time on a processor. Unlike the clock, it leaves out the wait for a busy machine. Linux only. */
function cpuMs() {
  return process.platform === "linux"
    ? Number(readFileSync("/proc/thread-self/schedstat", "utf8").split(" ")[0]) / 1e6
    : 0;
}

exports.activate = () => {
  let gaps = [];
  let timer;
  vscode.commands.registerCommand("probe.begin", () => {
    gaps = [];
    let last = { wallMs: performance.now(), cpuMs: cpuMs() };
    timer = setInterval(() => {
      const now = { wallMs: performance.now(), cpuMs: cpuMs() };
      gaps.push({ wallMs: now.wallMs - last.wallMs, cpuMs: now.cpuMs - last.cpuMs });
      last = now;
    }, 2);
    vscode.window.setStatusBarMessage("Probing");
  });
  vscode.commands.registerCommand("probe.end", () => {
    clearInterval(timer);
    writeFileSync(
      join(vscode.workspace.workspaceFolders[0].uri.fsPath, ".git", "gaps.json"),
      JSON.stringify(gaps),
    );
    vscode.window.setStatusBarMessage("Probed");
  });
};
