import type { Check, Criterion } from "../../contract/contract.ts";
import { agentsPath } from "../../contract/instructions.ts";
import { plainText } from "../../contract/owner-file.ts";
import { lineAt } from "../../contract/yaml.ts";
import { pathMatcher } from "../../platform/paths.ts";
import { clip, oneLine } from "../../platform/text.ts";
import type { CheckpointFinding, CheckpointKind } from "../../protocol/planning.ts";
import { isInterfacePath } from "../../verifier/change/paths.ts";
import { findById, suggestId } from "../names.ts";
import { type Packet, splitRange } from "../packet/packet.ts";
import { type RecordEntry, recordPath } from "../record.ts";
import type { Tree } from "./tree.ts";

/** What a rule found, at a path of keys in the packet's file. It rejects unless it names another layer. */
export interface Flaw {
  kind: CheckpointKind;
  at: (string | number)[];
  message: string;
  layer?: CheckpointFinding["layer"];
}

export function findingIn(packet: Packet, { kind, at, message, layer = "code" }: Flaw): CheckpointFinding {
  return {
    layer,
    kind,
    message,
    task: packet.id,
    file: packet.file,
    line: lineAt(plainText(packet.text), at),
  };
}

export function badPins({ pins }: Packet, record: RecordEntry[]): Flaw[] {
  return pins.flatMap(({ id, version }, index) => {
    const at = ["record_refs", index];
    const entry = findById(record, id);
    if (!entry) {
      const hint = suggestId(id, record, `Add it to ${recordPath}, or drop the pin.`);
      return { kind: "unknown_pin", at, message: `It pins an unknown entry, ${JSON.stringify(id)}. ${hint}` };
    }
    if (entry.version !== version) {
      const message = `The pin on ${id} is stale: it names version ${version}, and the record has version ${entry.version}. Check that the task still fits the entry, then update the pin.`;
      return { kind: "stale_pin", at, message };
    }
    if (entry.status !== "proposed") return [];
    const message = `It pins ${id}, which is only proposed. Set its status to approved in ${recordPath}, or drop the pin.`;
    return { kind: "unapproved_pin", at, message };
  });
}

export function unknownChecks({ criteria }: Packet, known: Check[]): Flaw[] {
  const statedCount = criteria.filter(({ human }) => !human).length;
  return criteria.flatMap(({ checks, preserves, human }, index) =>
    [...checks, ...preserves]
      .filter((id) => !findById(known, id))
      .map((id) => ({
        kind: "unknown_check",
        at: human ? ["human_checks", index - statedCount] : ["acceptance_criteria", index],
        message: `A criterion names an unknown check, ${JSON.stringify(id)}. ${suggestId(id, known, "Declare it under `checks`.")}`,
      })),
  );
}

export function noCheck({ criteria }: Packet, checks: Check[]): Flaw[] {
  if (checks.length > 0) return [];
  if (criteria.some(({ human }) => human)) {
    const message = "It has only human checks, so it will wait for your approval.";
    return [{ layer: "human", kind: "human_only", at: ["human_checks"], message }];
  }
  const message =
    "It has no check and no human check, so nothing could verify it. Add `checks` or `human_checks`.";
  return [{ kind: "no_check", at: ["checks"], message }];
}

/** A glob or a folder counts when it holds nothing else, since most tasks are given far more than they change. */
export async function unseenInterface(packet: Packet, tree: Tree, checks: Check[]): Promise<Flaw[]> {
  const { criteria, creates, read, inputs } = packet;
  if (checks.some(({ render }) => render) || criteria.some(({ human }) => human)) return [];
  const worksOn = read.length > 0 ? read.map((entry) => splitRange(entry).path) : inputs;
  for (const entry of [...creates, ...worksOn]) {
    const files = (await tree.matching([entry])).map(({ path }) => path);
    if (!(files.length > 0 ? files : [entry]).every(isInterfacePath)) continue;
    const otherwise = creates.includes(entry)
      ? ""
      : " If the task leaves it alone, give a `read` without it.";
    const message = `It works on ${entry}, and nothing looks at the result. Add a rendered check, or a human check for how it looks.${otherwise}`;
    return [{ kind: "unseen_ui", at: ["human_checks"], message }];
  }
  return [];
}

export function unknownCovers({ covers }: Packet, planCriteria: Criterion[] | null): Flaw[] {
  if (!planCriteria) return [];
  const ids = planCriteria.map(({ id }) => id);
  return covers.flatMap((id, index) => {
    if (ids.includes(id)) return [];
    const message = `The plan has no criterion ${JSON.stringify(id)}. It has ${ids.join(", ")}.`;
    return { kind: "unknown_criterion", at: ["covers", index], message };
  });
}

/** The plan's human checks stay with the Owner, and a task that was split no longer covers anything. */
export function uncoveredCriteria(packets: Packet[], planCriteria: Criterion[] | null): CheckpointFinding[] {
  const split = new Set(packets.map(({ parent }) => parent));
  const covered = new Set(packets.flatMap(({ id, covers }) => (split.has(id) ? [] : covers)));
  return (planCriteria ?? [])
    .filter(({ id, human }) => !human && !covered.has(id))
    .map(({ id, text }) => ({
      layer: "code",
      kind: "uncovered_criterion",
      message: `No task covers ${id} of the plan (${clip(oneLine(text), 200)}). Add it to a task's \`covers\`.`,
      task: null,
      file: null,
      line: null,
    }));
}

/** `promised` is what the task and its dependencies create. */
export async function missingInputs(packet: Packet, tree: Tree, promised: string[]): Promise<Flaw[]> {
  const flaws: Flaw[] = [];
  for (const [index, input] of packet.inputs.entries()) {
    if ((await tree.matching([input])).length > 0 || (await overlaps(input, promised))) continue;
    const otherCase = tree.files.find(({ path }) => path.toLowerCase() === input.toLowerCase());
    const hint = otherCase
      ? `Did you mean \`${otherCase.path}\`?`
      : "Correct it, list it under `creates`, or commit it: on the milestone's branch, once there is one.";
    const message = `The input ${input} does not exist, and neither this task nor a dependency creates it. ${hint}`;
    flaws.push({ kind: "missing_input", at: ["inputs", index], message });
  }
  return flaws;
}

export async function badReads(packet: Packet, tree: Tree, promised: string[]): Promise<Flaw[]> {
  const inWorktree = [...packet.inputs, ...promised, agentsPath];
  const flaws: Flaw[] = [];
  for (const [index, entry] of packet.read.entries()) {
    const { path, lines } = splitRange(entry);
    const add = (kind: CheckpointKind, message: string) => flaws.push({ kind, at: ["read", index], message });
    const found = await tree.matching([path]);
    const given = new Set(await tree.matching(inWorktree));
    if (lines && lines[0] > lines[1]) {
      add("bad_schema", `The lines of ${entry} run backwards. Write them as in src/a.js:1-40.`);
    } else if (found.length === 0 && !(await overlaps(path, promised))) {
      add("missing_input", `${path} does not exist, and neither this task nor a dependency creates it.`);
    } else if (
      found.length > 0 ? !found.some((file) => given.has(file)) : !(await overlaps(path, inWorktree))
    ) {
      add("missing_input", `${path} is to be read, but will not be in the worktree. Add it to \`inputs\`.`);
    }
  }
  return flaws;
}

/** Whether `pattern` and one of `others` name a file in common. Either side may be the glob. */
export async function overlaps(pattern: string, others: string[]): Promise<boolean> {
  if (others.length === 0) return false;
  if (others.includes(pattern) || others.some(await pathMatcher([pattern]))) return true;
  return (await pathMatcher(others))(pattern);
}

export type Tasks = Map<string, Packet>;

/** Each task that `packet` waits for, however indirectly, with the task that leads to it on a shortest way. */
export function waysFrom(packet: Packet, tasks: Tasks): Map<Packet, Packet> {
  const ways = new Map<Packet, Packet>();
  const queue = [packet];
  const children = [...tasks.values()].filter(({ parent }) => parent);
  for (const from of queue) {
    // A task that was split is done by its parts.
    const parts = from === packet ? [] : children.filter(({ parent }) => parent === from.id);
    for (const next of [...from.dependsOn.flatMap((id) => tasks.get(id) ?? []), ...parts]) {
      if (ways.has(next)) continue;
      ways.set(next, from);
      queue.push(next);
    }
  }
  return ways;
}

export function unknownDependencies(packet: Packet, tasks: Tasks): Flaw[] {
  return packet.dependsOn.flatMap((id, index) => {
    if (tasks.has(id)) return [];
    const hint = suggestId(id, [...tasks.values()], "Write or mend its packet, or drop the dependency.");
    const message = `It depends on an unknown task, ${JSON.stringify(id)}. ${hint}`;
    return { kind: "unknown_dependency", at: ["depends_on", index], message };
  });
}

export function circularDependency(packet: Packet, ways: Map<Packet, Packet>): Flaw[] {
  if (!ways.has(packet)) return [];
  const cycle = [packet.id];
  for (let step = ways.get(packet); step && step !== packet; step = ways.get(step)) cycle.unshift(step.id);
  const message = `The dependencies are circular: ${[packet.id, ...cycle].join(" → ")}. Break the cycle.`;
  return [
    { kind: "circular_dependency", at: ["depends_on", packet.dependsOn.indexOf(cycle[0] ?? "")], message },
  ];
}

/** A parent is never run, so a wrong one would let a task pass for done. */
export function badParent(packet: Packet, tasks: Tasks): Flaw[] {
  if (packet.parent === null) return [];
  const flaw = (message: string): Flaw[] => [{ kind: "bad_parent", at: ["parent"], message }];
  if (!tasks.has(packet.parent)) {
    const hint = suggestId(
      packet.parent,
      [...tasks.values()],
      "Name the task that was split, or drop the key.",
    );
    return flaw(`Its parent is an unknown task, ${JSON.stringify(packet.parent)}. ${hint}`);
  }
  const ancestors = new Set([packet.parent]);
  for (const id of ancestors) ancestors.add(tasks.get(id)?.parent ?? id);
  return ancestors.has(packet.id) ? flaw("It is its own ancestor. Drop `parent`.") : [];
}
