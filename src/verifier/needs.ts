import { readFileSync, type Stats, statSync } from "node:fs";
import { join, posix } from "node:path";
import { filesToCopy } from "../contract/access.ts";
import { modelKey } from "../contract/config.ts";
import type { Check } from "../contract/contract.ts";
import { listFiles } from "../platform/commits.ts";
import { commandEnvironment } from "../platform/environment.ts";
import { gitList, tryGit } from "../platform/git.ts";
import { parseJson } from "../platform/jsonl.ts";
import { dotenvFile, valuesOn } from "../platform/masking.ts";
import { grantText } from "../protocol/grants.ts";
import type { Need } from "../protocol/verdict.ts";
import { blobReader } from "./change/blobs.ts";
import { reachedFrom } from "./change/reach.ts";
import {
  type Comparison,
  compareRuns,
  failuresOf,
  filesOf,
  filesToRepeat,
  idsWith,
  isGreen,
  isRed,
  type Shortage,
  testsOf,
  wholeCheck,
} from "./compare/comparison.ts";
import type { TestResult } from "./reports/report.ts";
import type { CheckRun, Trial } from "./running/check-run.ts";
import type { TrialRunner } from "./running/trial.ts";
import type { Workbench } from "./workbench.ts";

// Why a base is red: does a failure come from something that the Owner has and the check was not given?
// That a `.env` exists shows nothing. So the base runs again with made-up values in its place, and a failure
// that changes with them depends on it. The Owner's own values would need their approval.

interface Inquiry extends Workbench {
  trials: TrialRunner;
  base: string;
}

/** Something that the check lacks, and how to tell whether a failure is about it. */
interface Suspect {
  need: Need;
  standIn?: Pick<Trial, "overlay" | "variables">;
  /** The failure itself shows it, so no trial is needed. */
  isShownBy?(failure: TestResult): boolean;
}

/** Adds, to a check that is red on both sides, what it may lack. */
export async function withShortage(inquiry: Inquiry, comparison: Comparison): Promise<Comparison> {
  const { check, base, candidate } = comparison;
  if (!base || !isRed(base) || !isRed(candidate) || base.stage !== candidate.stage) return comparison;
  const [before, now] = [failuresIn(check, base), failuresIn(check, candidate)];
  const shared = before.filter(({ id }) => now.some((failure) => failure.id === id));
  if (shared.length === 0) return comparison;
  const { suspects, causes } = await inquire(inquiry, check, base, shared);
  const needs = suspects.filter((suspect) => [...causes.values()].flat().includes(suspect));
  const explained = shared.filter(({ id }) => causes.has(id));
  const { regressed, notRun } = compareRuns(base, candidate);
  // The change's own tests may lack what the base's do.
  const isExplained = (failure: TestResult) =>
    before.some(({ id }) => id === failure.id)
      ? causes.has(failure.id)
      : needs.some(({ isShownBy }) => isShownBy?.(failure)) || explained.some(saysTheSame(failure));
  const isWhole = needs.length > 0 && regressed.length + notRun.length === 0 && now.every(isExplained);
  if (needs.length === 0 && !shared.some((failure) => now.some(saysTheSame(failure)))) return comparison;
  const shortage: Shortage = {
    needs: (needs.length > 0 ? needs : suspects).slice(0, listedNeeds).map(({ need }) => need),
    explains: isWhole ? "all" : needs.length > 0 ? "some" : "none",
  };
  return { ...comparison, shortage };
}

/** What the base's failures are shown to need, before there is a candidate. */
export async function needsOfBase(inquiry: Inquiry, check: Check, base: CheckRun): Promise<Need[]> {
  if (!isRed(base) || check.extra || check.expect !== "pass" || !decidesWhenRed(check)) return [];
  const { causes } = await inquire(inquiry, check, base, failuresIn(check, base));
  return [...new Set([...causes.values()].flat())].slice(0, listedNeeds).map(({ need }) => need);
}

const listedNeeds = 5;

function decidesWhenRed({ kind, origin }: Check): boolean {
  return kind === "test" || origin === "declared";
}

/** A check that reported no test is one test, and its output is the message. */
function failuresIn(check: Check, run: CheckRun): TestResult[] {
  return testsOf(run).length > 0 ? failuresOf(run) : [{ ...wholeCheck(check), message: run.output }];
}

const varies =
  /\d+(\.\d+)? ?m?s\b|duration_ms\W+[\d.]+|\d*:\d+(:\d+)?|line \d+|0x[\da-f]+|\d{5,}|\S*\/(tmp|run-)\S*/g;

function saysTheSame({ message = "" }: TestResult): (other: TestResult) => boolean {
  return (other) => (other.message ?? "").replace(varies, "") === message.replace(varies, "");
}

async function inquire(inquiry: Inquiry, check: Check, base: CheckRun, failures: TestResult[]) {
  const causes = new Map<string, Suspect[]>();
  if (check.hidden !== null || check.render || failures.length === 0) return { suspects: [], causes };
  const code = await codeOf(inquiry, failures);
  const suspects = [
    ...(await fileSuspects(inquiry, check, failures, code)),
    ...(await variableSuspects(inquiry, code)),
    ...sandboxSuspects(inquiry, base, failures),
  ].filter(({ need }) => !inquiry.declined?.includes(grantText(need)));
  if (base.trouble !== null || !decidesWhenRed(check)) return { suspects, causes };

  for (const failure of failures) {
    const shown = suspects.filter(({ isShownBy }) => isShownBy?.(failure));
    // A variable that a file sets comes with the file.
    const files = shown.filter(({ need }) => need.kind === "copy");
    if (shown.length > 0) causes.set(failure.id, files.length > 0 ? files : shown);
  }
  const open = failures.filter(({ id }) => !causes.has(id));
  const tried = suspects.filter(({ standIn }) => standIn);
  if (open.length === 0 || tried.length === 0) return { suspects, causes };
  const swayedBy = (some: Suspect[]) => swayed(inquiry, check, base, open, some);
  const byAll = await swayedBy(tried);
  if (byAll.length === 0) return { suspects, causes };
  for (const suspect of tried.length > 1 ? tried.slice(0, listedNeeds) : []) {
    for (const id of await swayedBy([suspect])) causes.set(id, [...(causes.get(id) ?? []), suspect]);
  }
  for (const id of byAll) if (!causes.has(id)) causes.set(id, tried);
  return { suspects, causes };
}

/** The ids of the failures that go away or change when the suspects' stand-ins are there. */
async function swayed(
  { trials, base: commit }: Inquiry,
  check: Check,
  base: CheckRun,
  failures: TestResult[],
  suspects: Suspect[],
): Promise<string[]> {
  const trial = { check, commit, files: filesToRepeat(base, failures) };
  const run = await trials.run({
    ...trial,
    label: "the base, with stand-ins for what it lacks",
    overlay: suspects.flatMap(({ standIn }) => standIn?.overlay ?? []),
    variables: Object.assign({}, ...suspects.map(({ standIn }) => standIn?.variables)),
  });
  const passed = idsWith("passed", run);
  const filesThatLoad = new Set(testsOf(run).flatMap(({ file, loadFailure }) => (loadFailure ? [] : file)));
  const isMended = ({ id, file, loadFailure }: TestResult) =>
    isGreen(run) || passed.has(id) || (loadFailure && filesThatLoad.has(file));
  const wordsIn = (other: CheckRun, { id }: TestResult) =>
    failuresIn(check, other).filter((failure) => failure.id === id);
  // A stand-in that the code cannot digest breaks tests that have no need of the real thing.
  const isDigested = run.trouble === null && compareRuns(base, run).regressed.length === 0;
  const changed = failures.filter(
    (failure) =>
      isMended(failure) || (isDigested && wordsIn(run, failure).some((now) => !saysTheSame(failure)(now))),
  );
  if (changed.length === 0) return [];
  // A failure may also differ from one run to the next by itself.
  const control = await trials.run({ ...trial, label: "the base, once more", repeat: `control ${run.key}` });
  const isSteady = (failure: TestResult) =>
    wordsIn(control, failure).some((again) => isMended(failure) || saysTheSame(failure)(again));
  return changed.filter(isSteady).map(({ id }) => id);
}

interface Code {
  /** The files of the failing tests. */
  tests: string;
  /** Those, and the code that they load. */
  reached: string;
}

const searchedFiles = 300;

async function codeOf({ repository, base }: Inquiry, failures: TestResult[]): Promise<Code> {
  const read = blobReader(repository);
  const textOf = async (paths: Iterable<string>) => {
    const blobs = await Promise.all([...paths].slice(0, searchedFiles).map((path) => read(base, path)));
    return blobs.map((blob) => blob?.text ?? "").join("\n");
  };
  const files = [...filesOf(failures)];
  const reached = await reachedFrom(repository, base, await listFiles(repository, base), files);
  return { tests: await textOf(files), reached: await textOf(reached) };
}

const madeByTools =
  /(^|\/)(node_modules|\.?venv|vendor|site-packages|__pycache__|\.(assay|git|tox|nox|gradle|yarn|idea|vscode|\w*_?cache)|\.nyc_output|coverage|\.coverage|\.DS_Store)(\/|$)|\.(log|pyc|egg-info\/?)$|lock(\.\w+)?$/;
const builtFolder = /(^|\/)(dist|build|out|lib|target|bin|generated|\.next)(\/|$)/;
const saysMissing =
  /no such file|can(no|')t (find|open)|not found|not exist|ENOENT|missing|failed to (load|resolve)/i;
const maxSettingsBytes = 64 * 1024;

/** Ignored files of the Owner's that a failure or its code names, and those that are loaded without being named. */
async function fileSuspects(
  { repository: { root }, contract }: Inquiry,
  { cwd }: Check,
  failures: TestResult[],
  code: Code,
): Promise<Suspect[]> {
  const [listed, copied] = await Promise.all([
    gitList({ root }, ["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"]),
    filesToCopy(root, contract.copy),
  ]);
  const ignored = listed.filter((path) => !madeByTools.test(path));
  const isIgnored = (path: string) =>
    ignored.some((entry) => (entry.endsWith("/") ? `${path}/`.startsWith(entry) : path === entry));
  const missedBy = ({ message = "", file = "" }: TestResult) =>
    pathsMissedIn(message, [".", cwd, posix.dirname(file)]).filter(isIgnored);
  const isLoaded = (path: string) =>
    !path.endsWith("/") && (dotenvFile.test(path) || hasWord(code.reached, posix.basename(path)));
  const missed = new Map(failures.map((failure) => [failure, missedBy(failure)]));

  return [...new Set([...[...missed.values()].flat(), ...ignored.filter(isLoaded)])].flatMap((path) => {
    const found = statOf(join(root, path));
    const isGiven = copied.some((file) => file === path || file.startsWith(`${path}/`));
    if (!found || isGiven || madeByTools.test(path)) return [];
    const isMissed = (failure: TestResult) => (missed.get(failure) ?? missedBy(failure)).includes(path);
    // A copy of what the Owner built would be tested in place of the change.
    if (builtFolder.test(path) && !dotenvFile.test(path))
      return failures.some(isMissed) ? { need: { kind: "build", subject: path }, isShownBy: isMissed } : [];
    const need: Need = { kind: "copy", subject: path };
    if (!found.isFile()) return { need, isShownBy: isMissed };
    const text = found.size > maxSettingsBytes ? "" : readOrNothing(join(root, path));
    const settings = dotenvFile.test(path)
      ? text
          .split("\n")
          .flatMap(settingOn)
          .filter(({ name }) => isName(name, code))
      : [];
    const made = dotenvFile.test(path)
      ? settings.map(({ name, value }) => `${name}=${standInFor(value, code)}\n`).join("")
      : (JSON.stringify(withStandIns(parseJson(text), code)) ?? "");
    return {
      need,
      standIn: { overlay: [{ path, bytes: Buffer.from(made), mode: 0o600 }] },
      isShownBy: (failure: TestResult) =>
        // A test of code that loads such files may well speak of one of its own.
        (isMissed(failure) && !dotenvFile.test(path)) ||
        settings.some(({ name }) => namesVariable(failure, name, code)),
    };
  });
}

/** Where the paths in a message about a missing file may lie in the repository. */
function pathsMissedIn(message: string, folders: string[]): string[] {
  const lines = message.split("\n").filter((line) => saysMissing.test(line));
  const quotedOrBare = /(?<=')[^'\n]+(?=')|(?<=")[^"\n]+(?=")|[^\s'"`:,()]*[./][^\s'"`:,()]+/g;
  return (lines.join("\n").replace(/\\+/g, "/").match(quotedOrBare) ?? []).flatMap((path) => {
    const inCheckout = /\/checkout\/(.+)/.exec(path)?.[1];
    if (inCheckout) return inCheckout;
    return path.startsWith("/") ? [] : folders.map((folder) => posix.join(folder, path));
  });
}

function statOf(path: string): Stats | null {
  try {
    return statSync(path);
  } catch {
    return null;
  }
}

function readOrNothing(path: string): string {
  try {
    return readFileSync(path, "utf8").replace(/^\ufeff/, "");
  } catch {
    return "";
  }
}

function settingOn(line: string) {
  return /^\s*(export\s+)?\w+\s*=/.test(line)
    ? valuesOn(line)
        .filter(({ name }) => name !== "")
        .slice(0, 1)
    : [];
}

/** Of the same shape, so that code can parse it. A value that the tests spell out is no secret from them. */
function standInFor(value: string, { tests }: Code): string {
  const scheme = /^[a-z][\w+.-]*:\/\//i.exec(value)?.[0];
  // Nothing can listen on port 0.
  if (scheme) return `${scheme}127.0.0.1:0/stand-in`;
  if (/^(true|false|[01])$/i.test(value) || (/^[\w.-]+$/.test(value) && hasWord(tests, value))) return value;
  return /^\d+$/.test(value) ? value.replace(/\d/g, "4") : "stand-in";
}

function withStandIns(data: unknown, code: Code): unknown {
  if (typeof data === "string") return standInFor(data, code);
  if (typeof data === "number") return Number(standInFor(String(Math.abs(data)), code));
  if (Array.isArray(data)) return data.map((item) => withStandIns(item, code));
  if (typeof data !== "object" || data === null) return data;
  const named = Object.entries(data).filter(([key]) => isName(key, code));
  return Object.fromEntries(named.map(([key, value]) => [key, withStandIns(value, code)]));
}

/** A key may itself be a token or an address, and a line of a long value may look like a setting. */
function isName(key: string, { reached }: Code): boolean {
  const words = key.split(/[_-]|(?<=[a-z]{2})(?=[A-Z][a-z])/);
  return (
    hasWord(reached, key) || words.every((word) => /^([A-Z]{0,16}|[A-Z]?[a-z]{1,16})\d{0,2}$/.test(word))
  );
}

/** They describe a terminal, a shell or the program that started Assay, and no project needs the Owner's. */
const ofTheSession =
  /^((COLOR)?TERM\w*|(OLD)?PWD|SHLVL|COLUMNS|LINES|(NO|FORCE|CLI)_?COLOR\w*|DEBUG|EDITOR|VISUAL|PAGER|HOSTNAME|NODE_(ENV|OPTIONS|PATH)|PYTHON\w+|(ASSAY|VSCODE|ELECTRON|SSH|GIT)_\w+)$/;

/** The Owner's variables that the allow-list drops, and that the project's code reads. */
async function variableSuspects({ repository, contract, base }: Inquiry, code: Code): Promise<Suspect[]> {
  const given = commandEnvironment(contract.env);
  const dropped = Object.keys(process.env).filter(
    (name) => /^[A-Z][A-Z\d_]{2,}$/.test(name) && process.env[name] && given[name] === undefined,
  );
  const names = dropped.filter((name) => !ofTheSession.test(name) && !modelKey.test(name));
  if (names.length === 0) return [];
  const patterns = names.flatMap((name) => ["-e", name]);
  const found = await tryGit(repository, ["grep", "-hIwF", ...patterns, base, "--", ":!*.md", ":!.github"]);
  const lines = found.stdout.toString().split("\n");
  const isRead = (name: string) =>
    lines.some((line) => hasWord(line, name) && /env|\$\{?[A-Z]/i.test(line)) ||
    (name.includes("_") && hasWord(code.reached, name));
  return names
    .filter(isRead)
    .sort((a, b) => Number(hasWord(code.reached, b)) - Number(hasWord(code.reached, a)))
    .map((name) => ({
      need: { kind: "env", subject: name },
      standIn: { variables: { [name]: standInFor(process.env[name] ?? "", code) } },
      isShownBy: (failure) => namesVariable(failure, name, code),
    }));
}

const saysUnset =
  /KeyError|not (set|defined|found|present)|must be set|unset|unbound|missing|required|\bset\b/i;

/** A message that says the variable is not there. A test that sets it itself needs none from outside. */
function namesVariable({ message = "" }: TestResult, name: string, { tests }: Code): boolean {
  const setsIt = new RegExp(
    `\\b${name}["']?\\]?\\s*[=:][^=]|(set|stub|del|remove)_?(env|var)\\W+${name}\\b`,
    "i",
  );
  return (
    /^[A-Z][A-Z\d_]{2,}$/.test(name) &&
    message.split("\n").some((line) => hasWord(line, name) && saysUnset.test(line)) &&
    !setsIt.test(tests)
  );
}

function hasWord(text: string, word: string): boolean {
  return new RegExp(`(?<![\\w-])${word.replace(/[^\w]/g, "\\$&")}(?![\\w-])`).test(text);
}

const saysUnreachable =
  /ENOTFOUND|EAI_AGAIN|ENETUNREACH|fetch failed|name resolution|resolve host|no such host|proxy|tunnel|\b403\b|forbidden/i;
const unresolvedHost = /(?:ENOTFOUND|EAI_AGAIN) ([a-z\d.-]+\.[a-z]{2,})\b/gi;
const reservedHost = /\.(invalid|test|example|localhost)$/;
const loopbackPort = /(?:localhost|127\.0\.0\.1|::1)\W{1,4}(?:\W*port\W{1,2})?(\d{4,5})\b/g;

function sandboxSuspects({ shell }: Inquiry, { refused }: CheckRun, failures: TestResult[]): Suspect[] {
  if (!shell.sandboxed) return [];
  const said = failures.map(({ message = "" }) => message).join("\n");
  const found = (pattern: RegExp) => [...new Set([...said.matchAll(pattern)].map(([, name = ""]) => name))];
  const suspect = (kind: Need["kind"], subject: string, shows: (message: string) => boolean): Suspect => ({
    need: { kind, subject },
    isShownBy: ({ message = "" }) => shows(message),
  });
  const denied = refused?.hosts ?? [];
  const isKnown = (host: string) => [...denied, ...shell.reach].some((each) => each.split(":")[0] === host);
  const hosts = [...denied, ...found(unresolvedHost).filter((host) => !isKnown(host))];
  const ports = found(loopbackPort).filter(
    (port) => !shell.reach.some((address) => address.endsWith(`:${port}`)) && isServed(Number(port)),
  );
  return [
    ...hosts
      .filter((host) => !reservedHost.test(host.replace(/:\d+$/, "")))
      .map((host) => suspect("reach", host, (message) => saysUnreachable.test(message))),
    ...ports.map((port) =>
      suspect(
        "reach",
        `localhost:${port}`,
        (message) => hasWord(message, port) && /refused|connect/i.test(message),
      ),
    ),
    ...(refused?.paths ?? []).map((path) =>
      suspect("read", path, (message) => message.includes(posix.basename(path)) && saysMissing.test(message)),
    ),
  ];
}

/** Whether something of the Owner's listens there. Only on Linux has a command a loopback of its own. */
function isServed(port: number): boolean {
  const listening = new RegExp(`:${port.toString(16).padStart(4, "0")} 0+:0000 0A `, "i");
  return ["tcp", "tcp6"].some((table) => listening.test(readOrNothing(`/proc/net/${table}`)));
}
