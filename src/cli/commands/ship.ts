import type { Applied, FileStat, Lane } from "../../protocol/engine.ts";
import { grouped } from "../../protocol/numbers.ts";
import type { Published } from "../../protocol/publishing.ts";
import type { Line } from "../../protocol/receipt.ts";
import type { Flags } from "../flags.ts";
import { chosenLane, typedPath } from "../open.ts";
import { done, exitCodes, type Result } from "../result.ts";

export async function diff(flags: Flags, _: string, paths: string[]): Promise<Result> {
  return showDiff(await chosenLane(flags), "run", flags, paths);
}

export async function showDiff(
  work: Pick<Lane, "diff">,
  name: "run" | "milestone",
  flags: Flags & { stat?: boolean },
  paths: string[],
): Promise<Result> {
  const change = await work.diff(paths.map((path) => typedPath(flags, path)));
  return {
    exitCode: exitCodes.ok,
    document: { version: 1, ...change },
    ...(flags.stat && change.patch ? { lines: statLines(change.stat) } : { verbatim: change.patch }),
    remarks: change.patch ? [] : [{ text: `The ${name} has changed nothing.` }],
  };
}

function statLines(stat: FileStat[]): Line[] {
  const signed = (sign: string, count: number | null) => `${sign}${grouped(count ?? 0)}`;
  const total = (key: "added" | "removed") => stat.reduce((sum, file) => sum + (file[key] ?? 0), 0);
  const [plus, minus] = [signed("+", total("added")), signed("-", total("removed"))];
  const row = (added: string, removed: string) =>
    `${added.padStart(plus.length)} ${removed.padStart(minus.length)}`;
  return [
    ...stat.map(({ path, renamedFrom, added, removed }) => {
      const name = renamedFrom === null ? path : `${path} (was ${renamedFrom})`;
      if (added === null) return { text: `${row("", "")}  ${name} (binary)` };
      return { text: `${row(signed("+", added), signed("-", removed))}  ${name}` };
    }),
    {
      text: `${row(plus, minus)}  in ${grouped(stat.length)} file${stat.length === 1 ? "" : "s"}`,
      tone: "strong",
    },
  ];
}

export async function apply(flags: Flags): Promise<Result> {
  return applyWork(await chosenLane(flags), flags);
}

export async function applyWork(
  work: Pick<Lane, "apply">,
  flags: Flags & { commit?: boolean; again?: boolean; message?: string },
): Promise<Result> {
  const { message, commit = message !== undefined, force, again } = flags;
  const applied = await work.apply({ commit, message, force, again });
  return done({ version: 1, ...applied }, [
    { text: headline(applied) },
    ...applied.files.map((text) => ({ text, depth: 1 })),
  ]);
}

function headline({ files, commit, subject }: Applied): string {
  if (commit)
    return `${files.length > 0 ? "Applied and committed" : "Committed"} as ${commit.slice(0, 7)}: ${subject}`;
  return files.length > 0 ? "Applied to the working tree:" : "Nothing is left to apply.";
}

export async function publish(flags: Flags & { message?: string; alone?: boolean }): Promise<Result> {
  const { remote, base, message, alone } = flags;
  const options = { remote, base, message, alone, skipHooks: !flags.verify };
  return published(await (await chosenLane(flags)).publish(options));
}

export function published({ url, created }: Published): Result {
  return done({ version: 1, url, created }, [{ text: `${created ? "Opened" : "Updated"} ${url}` }]);
}
