import { existsSync, readdirSync, readFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import type * as z from "zod";
import { unlessMissing } from "../../platform/files.ts";
import { parseJson } from "../../platform/jsonl.ts";
import type { Reading } from "../reports/report.ts";
import { sizeProblem } from "../reports/report.ts";
import relay from "./hooks/relay/relay.cjs?raw";
import usualShim from "./hooks/relay/shim.sh?raw";
import scope from "./hooks/scope.cjs?raw";
import { type Runner, type Site, shimScript, writeHooks } from "./runner.ts";

/** The files that one test command left behind. */
export interface Recording {
  names: string[];
  /** Undefined for a file that was never written. */
  text(name: string): string | undefined;
  /** The relay's own lines that fit `schema`. */
  stream<T>(schema: z.ZodType<T>): T[];
}

interface Relay {
  program: string;
  /** For people, such as "go test". */
  runner: string;
  /** `command.cjs` gets the program's arguments. */
  files: Record<string, string> & { "command.cjs": string };
  /** In place of the usual shim, which leaves PATH for good. */
  shim?: string;
  read(recording: Recording, output: string): Promise<Omit<Reading, "runner">>;
}

/** For a toolchain that loads no hooks: a shim first on PATH hands its test command to a script of ours. */
export function relayRunner({ program, runner, files, shim = usualShim, read }: Relay): Runner {
  const folderIn = (site: Site) => join(site.hooks, program);
  return {
    arm(site, env) {
      const path = env.PATH?.split(delimiter) ?? [];
      if (process.platform === "win32" || !path.some((entry) => existsSync(join(entry, program)))) return env;
      const folder = folderIn(site);
      writeHooks(folder, {
        ...files,
        "relay.cjs": relay,
        "scope.cjs": scope,
        [program]: shimScript(site, { folder, program, node: process.execPath }, shim),
      });
      return { ...env, PATH: [folder, ...path].join(delimiter) };
    },

    async read(site, output) {
      const records = join(folderIn(site), "records");
      const readings: Reading[] = [];
      for (const name of unlessMissing(() => readdirSync(records).sort()) ?? []) {
        const folder = join(records, name);
        const problem = sizeProblem([join(folder, "stream")]);
        const reading = problem ? { tests: [], problem } : await read(recordingIn(folder), output);
        readings.push({ runner, ...reading });
      }
      return readings;
    },
  };
}

function recordingIn(folder: string): Recording {
  const text = (name: string) => unlessMissing(() => readFileSync(join(folder, name), "utf8")) ?? undefined;
  return {
    names: readdirSync(folder).sort(),
    text,
    stream: (schema) =>
      (text("stream") ?? "").split("\n").flatMap((line) => {
        const parsed = schema.safeParse(parseJson(line));
        return parsed.success ? [parsed.data] : [];
      }),
  };
}
