import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import {
  applyEdits,
  createScanner,
  type Edit,
  type FormattingOptions,
  findNodeAtLocation,
  format,
  getNodePath,
  type JSONPath,
  modify,
  type Node,
  type ParseError,
  parse,
  parseTree,
  printParseErrorCode,
  stripComments,
} from "jsonc-parser";
import * as z from "zod";
import { verifyAlone } from "../objective/verify-alone.ts";
import { changedFiles } from "../platform/commits.ts";
import { digest } from "../platform/digest.ts";
import { insideExecutorVariable } from "../platform/environment.ts";
import { errnoOf, unlessMissing } from "../platform/files.ts";
import { git } from "../platform/git.ts";
import { appendLine, linesFromEnd, parseJson } from "../platform/jsonl.ts";
import { isIgnored, makeFolder, openRepository, type Repository } from "../platform/repository.ts";
import { clipMiddle, decodeUtf8, lineNumberAt } from "../platform/text.ts";
import type { VerifyRequest } from "../protocol/engine.ts";
import { AssayError } from "../protocol/errors.ts";
import { plainText, receipt } from "../protocol/receipt.ts";
import type { Verdict } from "../protocol/verdict.ts";
import { failureReport, mendHonestly } from "../verifier/feedback.ts";
import { resolveRange } from "../verifier/range.ts";

const maxReturns = 3;
const replyChars = 8000;
const eventSchema = z.object({
  session_id: z.string().default(""),
  cwd: z.string().optional(),
  // Copilot sends it, and Claude Code does not.
  timestamp: z.unknown().optional(),
  // Copilot may spell it so.
  sessionId: z.string().optional(),
  // Cursor's own.
  conversation_id: z.string().optional(),
  workspace_roots: z.array(z.string()).optional(),
  status: z.string().optional(),
});
type StopEvent = z.infer<typeof eventSchema>;

/** `systemMessage` is for the person. With nothing else, the agent stops. */
interface StopReply {
  decision?: string;
  reason?: string;
  hookSpecificOutput?: { hookEventName: string; decision: string; reason: string };
  followup_message?: string;
  systemMessage?: string;
}

/** Verifies the work of an agent that is about to stop. `eventText` is what the agent wrote to the hook. */
export async function answerStop(
  folder: string,
  agentName: string,
  eventText: string,
  request: Pick<VerifyRequest, "signal" | "sandbox">,
): Promise<StopReply> {
  if (process.env[insideExecutorVariable]) return {};
  // An agent ends a hook that overruns, and the verdict would be lost for what only informs.
  const mutateUntil = Date.now() + (timeoutSeconds * 1000) / 2;
  const installedFor = agentNamed(agentName);
  const event = eventSchema.safeParse(parseJson(eventText)).data;
  if (!event) {
    throw new AssayError(
      "bad_hook_event",
      `${installedFor.name} sent no stop event that Assay can read.`,
      "Run `assay verify` yourself.",
    );
  }
  // The person stopped the agent, or it broke down. It claims nothing.
  if (event.status === "aborted" || event.status === "error") return {};
  const agent = senderOf(event, installedFor);
  const repository = await workplace(folder, event.cwd ?? event.workspace_roots?.[0]);
  // An agent runs every hook that it finds, and one verdict is enough.
  if (agent !== installedFor && hasOwnHook(repository, agent)) return {};
  const range = await resolveRange(repository, {});
  const changed = await changedFiles(repository, range.base, range.commit);
  if (changed.every(({ path }) => agents.some(({ settingsFile }) => settingsFile === path))) return {};

  const verdict = await verifyAlone({ repository, host: {} }, { ...request, mutateUntil }, range);
  const session = digest([agent.id, event.conversation_id ?? event.sessionId ?? event.session_id]);
  const returnsFile = join(repository.stateDir, "hook", `${session}.jsonl`);
  const returns = [...linesFromEnd(returnsFile)].length;
  if (verdict.outcome !== "fail" || returns >= maxReturns) return letStop(verdict);
  appendLine(returnsFile, { version: 1, commit: verdict.commit }, { durable: true });
  return {
    ...agent.sendBack(`${clipMiddle(failureReport(verdict), replyChars)}\n\n${mendHonestly}`),
    systemMessage: `Assay: the checks fail, so the agent goes back to work (${returns + 1} of ${maxReturns}).`,
  };
}

/** Copilot and Cursor also run the hooks in Claude Code's settings, and each needs its own reply. */
function senderOf(event: StopEvent, installedFor: Agent): Agent {
  if (installedFor.id !== "claude") return installedFor;
  if (event.conversation_id !== undefined) return agentNamed("cursor");
  return event.timestamp === undefined ? installedFor : agentNamed("copilot");
}

/** A file that cannot be read holds no hook that the agent would run. */
function hasOwnHook({ root }: Repository, agent: Agent): boolean {
  try {
    return ownCommands(decodeUtf8(readFileSync(join(root, agent.settingsFile))), agent).length > 0;
  } catch {
    return false;
  }
}

/** The agent may have moved to another worktree. In any other repository, nobody asked for checks to run. */
async function workplace(folder: string, agentFolder = folder): Promise<Repository> {
  const installed = await openRepository(folder);
  const current = await openRepository(agentFolder).catch(() => installed);
  return current.commonDir === installed.commonDir ? current : installed;
}

function letStop(verdict: Verdict): StopReply {
  const lines = receipt(verdict);
  const isPlain =
    verdict.outcome === "pass" && !verdict.rewrites?.count && verdict.lines?.held === verdict.lines?.changed;
  const shown = plainText(
    isPlain
      ? lines.slice(
          0,
          lines.findIndex(({ text }) => text === ""),
        )
      : lines,
  );
  const lead =
    verdict.outcome === "fail"
      ? `Assay sent the agent back ${maxReturns} times, and now lets it stop.\n`
      : "Assay · ";
  return { systemMessage: lead + clipMiddle(shown, replyChars) };
}

interface HookEdit {
  agent: string;
  file: string;
  changed: boolean;
  /** The file is shared with the team. */
  tracked: boolean;
}

/** How the hook starts Assay: the CLI's script, and flags that it passes on. */
interface Launcher {
  script: string;
  flags: string[];
}

export async function installHook(folder: string, agentName: string, launcher: Launcher): Promise<HookEdit> {
  const agent = agentNamed(agentName);
  const repository = await openRepository(folder);
  const command = hookCommand(launcher, agent, repository);
  const edit = await editSettings(repository, agent, (text) => withHook(text, agent, command));
  if (!edit.tracked && !(await isIgnored(repository, agent.settingsFile))) {
    editExcludes(repository, (text) => `${text}${/[^\n]$/.test(text) ? "\n" : ""}${exclusion(agent)}`);
  }
  return edit;
}

export async function removeHook(folder: string, agentName: string): Promise<HookEdit> {
  const agent = agentNamed(agentName);
  const repository = await openRepository(folder);
  const edit = await editSettings(repository, agent, (text) => withoutHook(text, agent));
  editExcludes(repository, (text) => text.replace(exclusion(agent), ""));
  return edit;
}

/** Agents take a hook only as a line for a shell. */
function hookCommand({ script, flags }: Launcher, { id }: Agent, { root }: Repository): string {
  // On Windows the shell may be cmd, PowerShell or Git Bash, which agree only on a bare program name.
  const program = process.platform === "win32" ? "node" : quoted(process.execPath);
  return [program, quoted(script), ...flags, "hook", "run", id, "-C", quoted(root)].join(" ");
}

function quoted(path: string): string {
  return process.platform === "win32"
    ? `"${path.replaceAll("\\", "/")}"`
    : `'${path.replaceAll("'", "'\\''")}'`;
}

async function editSettings(
  repository: Repository,
  agent: Agent,
  edit: (text: string) => string,
): Promise<HookEdit> {
  const file = join(repository.root, agent.settingsFile);
  const tracked = (await git(repository, ["ls-files", "--", agent.settingsFile])) !== "";
  try {
    const bytes = unlessMissing(() => readFileSync(file)) ?? new Uint8Array();
    const before = decodeUtf8(bytes, { fatal: true, ignoreBOM: true });
    const after = edit(before);
    const changed = after !== before;
    if (changed && !tracked && /^\s*\{\s*("version":\s*1\s*)?\}\s*$/.test(after)) rmSync(file);
    else if (changed) save(file, after);
    return { agent: agent.name, file: agent.settingsFile, changed, tracked };
  } catch (error) {
    const code = errnoOf(error);
    if (!code || error instanceof AssayError) throw error;
    throw unreadable(
      agent,
      code === "ERR_ENCODING_INVALID_ENCODED_DATA" ? "it is not UTF-8" : `the system says ${code}`,
    );
  }
}

/** Keeps the settings out of commits, and out of the work that Assay verifies. */
function exclusion({ settingsFile }: Agent): string {
  return `# Holds Assay's stop hook\n/${settingsFile}\n`;
}

function editExcludes({ commonDir }: Repository, edit: (text: string) => string): void {
  const file = join(commonDir, "info", "exclude");
  const before = unlessMissing(() => readFileSync(file, "utf8")) ?? "";
  const after = edit(before);
  if (after !== before) save(file, after);
}

function save(file: string, text: string): void {
  makeFolder(dirname(file), 0o777);
  writeFileSync(file, text);
}

/** An agent with a stop hook. Each writes JSON to it, and reads JSON back. */
interface Agent {
  id: string;
  name: string;
  /** Relative to the repository's root. */
  settingsFile: string;
  event: string;
  /** In the agent's own unit. */
  timeout: number;
  /** `grouped`: an event lists groups of hooks. `versioned`: it lists hooks, in a file that states its version. */
  layout: "grouped" | "versioned";
  /** The reply that sends it back to work. */
  sendBack(reason: string): StopReply;
}

const timeoutSeconds = 30 * 60;

export const agents: Agent[] = [
  {
    id: "claude",
    name: "Claude Code",
    settingsFile: ".claude/settings.local.json",
    event: "Stop",
    timeout: timeoutSeconds,
    layout: "grouped",
    sendBack: (reason) => ({ decision: "block", reason }),
  },
  {
    id: "codex",
    name: "Codex",
    settingsFile: ".codex/hooks.json",
    event: "Stop",
    timeout: timeoutSeconds,
    layout: "grouped",
    sendBack: (reason) => ({ decision: "block", reason }),
  },
  {
    id: "gemini",
    name: "Gemini CLI",
    settingsFile: ".gemini/settings.json",
    event: "AfterAgent",
    timeout: timeoutSeconds * 1000,
    layout: "grouped",
    sendBack: (reason) => ({ decision: "deny", reason }),
  },
  {
    id: "copilot",
    name: "GitHub Copilot",
    settingsFile: ".github/hooks/assay.json",
    event: "Stop",
    timeout: timeoutSeconds,
    layout: "versioned",
    // Its CLI reads the outer decision, and VS Code only the inner one.
    sendBack: (reason) => ({
      decision: "block",
      reason,
      hookSpecificOutput: { hookEventName: "Stop", decision: "block", reason },
    }),
  },
  {
    id: "cursor",
    name: "Cursor",
    settingsFile: ".cursor/hooks.json",
    event: "stop",
    timeout: timeoutSeconds,
    layout: "versioned",
    sendBack: (reason) => ({ followup_message: reason }),
  },
];

/** Takes an id or a name, such as `claude` or `claude-code`. */
export function agentNamed(typed: string): Agent {
  const letters = (text: string) => text.toLowerCase().replace(/[\s_-]/g, "");
  const agent = agents.find(({ id, name }) => [id, letters(name)].includes(letters(typed)));
  if (agent) return agent;
  const ids = agents.map(({ id }) => id).join(", ");
  throw new AssayError("unknown_agent", `Assay has no stop hook for "${typed}".`, `Name one of: ${ids}.`);
}

const byteOrderMark = "\ufeff";

/** The agent's settings with exactly this command as Assay's hook, and all else as it was. */
export function withHook(settings: string, agent: Agent, command: string): string {
  return keepingMark(settings, (text) => {
    const hook = { type: "command", command, timeout: agent.timeout };
    const isVersioned = agent.layout === "versioned";
    const entry = isVersioned ? hook : { hooks: [hook] };
    if (isBlank(text)) {
      const fresh = { ...(isVersioned && { version: 1 }), hooks: { [agent.event]: [entry] } };
      return `${JSON.stringify(fresh, null, 2)}\n`;
    }
    const [installed] = ownCommands(text, agent);
    if (installed)
      return installed.value === command ? text : withValue(text, getNodePath(installed), command);
    const added = withValue(text, ["hooks", agent.event, -1], entry);
    return isVersioned && parse(text).version === undefined ? withValue(added, ["version"], 1) : added;
  });
}

export function withoutHook(settings: string, agent: Agent): string {
  return keepingMark(settings, function remove(text): string {
    const hook = isBlank(text) ? undefined : ownCommands(text, agent)[0]?.parent?.parent;
    if (!hook) return text;
    const isAlone = agent.layout === "grouped" && hook.parent?.children?.length === 1;
    return remove(withoutNode(text, (isAlone && hook.parent?.parent?.parent) || hook));
  });
}

function unreadable({ settingsFile }: Agent, problem: string): AssayError {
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
  return (eventEntries(text, agent)?.children ?? [])
    .flatMap((entry) =>
      agent.layout === "grouped" ? (findNodeAtLocation(entry, ["hooks"])?.children ?? []) : entry,
    )
    .flatMap((hook) => findNodeAtLocation(hook, ["command"]) ?? [])
    .filter(({ value }) => String(value).includes(` hook run ${agent.id} -C `));
}

function eventEntries(text: string, agent: Agent): Node | undefined {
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

/** Sets a value, or appends one when the path ends in -1. Only the new text is laid out, in the file's style. */
function withValue(text: string, path: JSONPath, value: unknown): string {
  return modify(text, path, value, {}).reduce((before, edit) => {
    const after = applyEdits(before, [edit]);
    const range = { offset: edit.offset, length: edit.content.length };
    return applyEdits(after, format(after, range, styleOf(text)));
  }, text);
}

/**
 * Takes out a list's item or an object's property, with the containers that it leaves empty, short of the root.
 * The library's own removal also takes the comments beside it.
 */
function withoutNode(text: string, node: Node): string {
  const { parent } = node;
  if (!parent) return text;
  const siblings = parent.children ?? [];
  const isEmptied = siblings.length === 1 && parent.parent && !holdsComment(text, parent);
  if (parent.type === "property" || isEmptied) return withoutNode(text, parent);
  const comma = commaAfter(text, siblings[siblings.indexOf(node) - 1] ?? node);
  const lead = text.slice(0, node.offset);
  // A line break that ends a comment has to stay.
  const start =
    /[{[,]$/.test(lead.trimEnd()) && !/\/\/.*$/.test(lead.trimEnd()) ? lead.trimEnd().length : node.offset;
  return applyEdits(text, [...comma, { offset: start, length: endOf(node) - start, content: "" }]);
}

function commaAfter(text: string, node: Node): Edit[] {
  const scanner = createScanner(text, true);
  scanner.setPosition(endOf(node));
  scanner.scan();
  const offset = scanner.getTokenOffset();
  return text[offset] === "," ? [{ offset, length: 1, content: "" }] : [];
}

function holdsComment(text: string, node: Node): boolean {
  const source = text.slice(node.offset, endOf(node));
  return stripComments(source) !== source;
}

function endOf({ offset, length }: Node): number {
  return offset + length;
}

function styleOf(text: string): FormattingOptions {
  const indent = text.match(/^[ \t]+(?=")/m)?.[0] ?? "  ";
  return { insertSpaces: !indent.startsWith("\t"), tabSize: indent.length };
}
