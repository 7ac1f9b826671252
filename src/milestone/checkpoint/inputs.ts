import { agentsPath } from "../../contract/profiles.ts";
import { pathMatcher } from "../../platform/globs.ts";
import { type Packet, splitRange } from "../packet/packet.ts";
import type { Flaw } from "./finding.ts";
import type { Tree } from "./tree.ts";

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
  const inWorktree = [...packet.inputs, ...packet.creates, agentsPath];
  const flaws: Flaw[] = [];
  for (const [index, entry] of packet.read.entries()) {
    const { path, lines } = splitRange(entry);
    const add = (kind: string, message: string) => flaws.push({ kind, at: ["read", index], message });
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
