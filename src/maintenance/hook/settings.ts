import {
  findNodeAtLocation,
  getNodePath,
  type Node,
  type ParseError,
  parseTree,
  printParseErrorCode,
} from "jsonc-parser";
import { lineNumberAt } from "../../platform/text.ts";
import { AssayError } from "../../protocol/errors.ts";
import type { Agent } from "./agents.ts";
import { withoutNode, withValue } from "./json-edits.ts";

const byteOrderMark = "\ufeff";

/** The agent's settings with exactly this command as Assay's hook, and all else as it was. */
export function withHook(settings: string, agent: Agent, command: string): string {
  return keepingMark(settings, (text) => {
    const group = { hooks: [{ type: "command", command, timeout: agent.timeout }] };
    if (isBlank(text)) return `${JSON.stringify({ hooks: { [agent.event]: [group] } }, null, 2)}\n`;
    const [installed] = ownCommands(text, agent);
    if (installed)
      return installed.value === command ? text : withValue(text, getNodePath(installed), command);
    return withValue(text, ["hooks", agent.event, -1], group);
  });
}

export function withoutHook(settings: string, agent: Agent): string {
  return keepingMark(settings, function remove(text): string {
    const hook = isBlank(text) ? undefined : ownCommands(text, agent)[0]?.parent?.parent;
    if (!hook) return text;
    const isAlone = hook.parent?.children?.length === 1;
    return remove(withoutNode(text, (isAlone && hook.parent?.parent?.parent) || hook));
  });
}

export function unreadable({ settingsFile }: Agent, problem: string): AssayError {
  return new AssayError(
    "bad_agent_settings",
    `${settingsFile} cannot be edited: ${problem}.`,
    "Put that right and try again. The file was not changed.",
  );
}

function keepingMark(text: string, edit: (text: string) => string): string {
  return text.startsWith(byteOrderMark) ? byteOrderMark + edit(text.slice(1)) : edit(text);
}

function isBlank(text: string): boolean {
  return text.trim() === "";
}

function ownCommands(text: string, agent: Agent): Node[] {
  return (hookGroups(text, agent)?.children ?? [])
    .flatMap((group) => findNodeAtLocation(group, ["hooks"])?.children ?? [])
    .flatMap((hook) => findNodeAtLocation(hook, ["command"]) ?? [])
    .filter(({ value }) => String(value).includes(` hook run ${agent.id} -C `));
}

function hookGroups(text: string, agent: Agent): Node | undefined {
  const errors: ParseError[] = [];
  const root = parseTree(text, errors, { allowTrailingComma: true });
  const [first] = errors;
  if (first) {
    const line = lineNumberAt(text, first.offset);
    throw unreadable(agent, `line ${line} is not valid JSON (${printParseErrorCode(first.error)})`);
  }
  if (root?.type !== "object") throw unreadable(agent, "it holds no JSON object");
  const member = (parent: Node | undefined, key: string, type: Node["type"]) => {
    const [property, ...repeated] =
      parent?.children?.filter(({ children }) => children?.[0]?.value === key) ?? [];
    if (repeated.length > 0) throw unreadable(agent, `"${key}" appears more than once`);
    const value = property?.children?.[1];
    if (value && value.type !== type) throw unreadable(agent, `"${key}" is not an ${type}`);
    return value;
  };
  return member(member(root, "hooks", "object"), agent.event, "array");
}
