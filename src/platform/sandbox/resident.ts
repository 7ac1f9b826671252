import { randomUUID } from "node:crypto";
import { setTimeout as delay } from "node:timers/promises";
import * as z from "zod";
import { parseJson } from "../jsonl.ts";
import { endMarkedProcesses, lifelineScript, markPrefix, treeVariable } from "../process-tree.ts";
import {
  boundedOutput,
  type Command,
  type CommandResult,
  firstEnd,
  hostShell,
  type Running,
} from "../shell.ts";
import script from "./resident.cjs?raw";

/** The script goes as an argument, where no command can rewrite it. In the editor, Node is Electron. */
export const residentArgv = ["/usr/bin/env", "ELECTRON_RUN_AS_NODE=1", process.execPath, "-e", script];

/** A process in a sandbox that runs commands there. A process cannot join the namespaces of another sandbox. */
export interface Resident {
  run(command: Command): Promise<CommandResult>;
  end(): Promise<void>;
}

/** The commands can reach the resident, so what it says is outside data. */
const messageSchema = z.object({
  id: z.string(),
  pid: z.int().optional(),
  output: z.string().optional(),
  exitCode: z.int().nullable().optional(),
});
type Message = z.infer<typeof messageSchema>;

const maxMessageLength = 100_000;
const patienceMs = 5000;

/** Speaks to a process that was started with `residentArgv`. */
export function openResident(running: Running): Resident {
  const listeners = new Map<string, (message: Message) => void>();
  const send = (request: object) => running.stdin.write(`${JSON.stringify(request)}\n`);
  let unfinished = "";
  running.stdout.setEncoding("utf8").on("data", (text: string) => {
    const lines = (unfinished + text).split("\n");
    unfinished = lines.pop()?.slice(0, maxMessageLength) ?? "";
    for (const line of lines) {
      const message = messageSchema.safeParse(parseJson(line)).data;
      if (message) listeners.get(message.id)?.(message);
    }
  });

  async function run(command: Command): Promise<CommandResult> {
    const { line, cwd, background } = command;
    const startedAt = performance.now();
    const id = randomUUID();
    const mark = markPrefix(process.pid) + id;
    const output = boundedOutput();
    const told = new Promise<number | null>((resolve) => {
      listeners.set(id, (message) => {
        if (message.pid !== undefined) background?.onStart(message.pid);
        if (message.exitCode !== undefined) resolve(message.exitCode);
        if (message.output === undefined) return;
        const chunk = Buffer.from(message.output, "base64");
        output.add(chunk);
        background?.onOutput(chunk);
      });
    });
    const lost = running.exited.then(() => {
      if (listeners.has(id)) output.add(Buffer.from(`\n[Its sandbox has ended.]\n${running.stderrTail()}`));
      return null;
    });
    const exit = Promise.race([told, lost]);
    send({
      id,
      args: ["-c", `exec 2>&1; ${lifelineScript}`, "sh", hostShell.name, "-c", line],
      cwd,
      env: { [treeVariable]: mark },
    });

    const ended = await firstEnd(command, exit);
    const durationMs = Math.round(performance.now() - startedAt);
    send({ id });
    await endMarkedProcesses(mark);
    // A resident that was stopped answers no more, and then only the end of its sandbox ends the command.
    const exitCode = await Promise.race([exit, delay(patienceMs, undefined, { ref: false })]);
    if (exitCode === undefined) await running.end();
    listeners.delete(id);
    return {
      ended,
      exitCode: ended === "exited" ? (exitCode ?? null) : null,
      output: output.text(),
      durationMs,
    };
  }

  return { run, end: running.end };
}
