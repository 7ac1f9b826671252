import { existsSync, readFileSync, statSync } from "node:fs";
import { isAbsolute, join } from "node:path";
import { tryGit } from "./git.ts";
import { parseJson } from "./jsonl.ts";

// What the Owner grants is a secret to the whole process, so that no caller can forget to pass it along.

/** Each spelling of a granted value, and what stands for it. */
const masks = new Map<string, string>();
let anySpelling: RegExp | null = null;
const considered = new Set<string>();

/** A larger file is data, and no list of settings. */
const maxFileBytes = 256 * 1024;
/** In a larger file, a value that merely looks random is likely to be an id. */
const maxSettingsChars = 16 * 1024;
const minPartChars = 6;
/** Where Assay, a test runner or a command may have shortened a text. */
const cut = /\n?\[… \d+ \w+ left out …\]\n?|…|\.{3}|^|\n?$/g;

/** From now on masks the values of the variables `env`, and those in the `files` under `root`. */
export async function maskGranted(root: string, env: string[], files: string[]): Promise<void> {
  const keyOf = ({ name, value }: NamedValue) => `${root}\0${name}\0${value}`;
  const values = [
    ...env.map((name) => ({ name, value: process.env[name] ?? "" })),
    ...files.flatMap((path) => valuesInFile(root, path)),
  ]
    .flatMap(withParts)
    .filter((named) => !considered.has(keyOf(named)) && !isOrdinary(named) && !isPath(named.value));
  if (values.length === 0) return;
  const plain = values.filter((named) => !looksSecret(named) || /^[A-Za-z][a-z]{0,11}$/.test(named.value));
  const known = await committed(root, plain);
  for (const named of values) {
    considered.add(keyOf(named));
    if (known.has(named.value) && plain.includes(named)) continue;
    const label = `[masked ${named.name.replace(/[^\w./-]/g, "_")}]`;
    for (const spelling of spellings(named.value)) if (!masks.has(spelling)) masks.set(spelling, label);
  }
  const longestFirst = [...masks.keys()].sort((a, b) => b.length - a.length);
  const patterns = longestFirst.map((text) => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"));
  anySpelling = patterns.length > 0 ? new RegExp(patterns.join("|"), "g") : null;
}

function valuesInFile(root: string, path: string): NamedValue[] {
  if (statSync(join(root, path)).size > maxFileBytes) return [];
  const text = readFileSync(join(root, path), "utf8");
  if (text.includes("\0")) return [];
  const lines = text.trim().split("\n");
  const isAllSecret = isCredentialsFile(path) || text.includes("PRIVATE KEY-----");
  const isSecret = (named: NamedValue) =>
    (lines.length === 1 && named.name === "") ||
    (looksSecret(named) && (text.length <= maxSettingsChars || hasSecretName(named)));
  return lines
    .flatMap(valuesOn)
    .filter((named) => isAllSecret || isSecret(named))
    .map(({ name, value }) => ({ name: name || path, value }));
}

/** Programs also print one line of a value, the password of an address, or one field of a JSON value. */
function withParts({ name, value }: NamedValue): NamedValue[] {
  const password = passwordIn(value);
  const fields = value.startsWith("{") ? valuesOn(value).filter(looksSecret) : [];
  const lines = [value, ...fields.map((field) => field.value)].flatMap((text) => text.split("\n"));
  const words = lines.flatMap((line) => line.split(/[\s?&;=]/)).filter(looksRandom);
  return [
    ...[...lines, ...words].flatMap((part) =>
      /^-----.*-----\s*$/.test(part) ? [] : { name, value: part.trim() },
    ),
    ...(password ? [password, decoded(password)] : []).map((part) => ({
      name: `${name}.password`,
      value: part,
    })),
  ];
}

function decoded(text: string): string {
  return new URLSearchParams(`=${text.replaceAll("+", "%2B").replaceAll("&", "%26")}`).get("") ?? text;
}

function isPath(value: string): boolean {
  return isAbsolute(value) && existsSync(value);
}

/** A plain setting or a word that the project's own files spell out, such as its name, is no secret. */
async function committed(root: string, values: NamedValue[]): Promise<Set<string>> {
  if (values.length === 0) return new Set();
  const options = ["-ohIF", "--no-line-number", "--no-column", "--no-color"];
  const input = values.map(({ value }) => value).join("\n");
  const { stdout } = await tryGit({ root }, ["grep", ...options, "-f", "-", "HEAD"], { input });
  return new Set(stdout.toString().split("\n"));
}

function spellings(value: string): string[] {
  const escaped = (text: string) => JSON.stringify(text).slice(1, -1);
  const inForm = new URLSearchParams({ "": value }).toString().slice(1);
  const inUrl = encodeURIComponent(value);
  const strictly = inUrl.replace(/[!'()*]/g, (sign) => `%${sign.charCodeAt(0).toString(16).toUpperCase()}`);
  return [
    value,
    escaped(value),
    escaped(escaped(value)),
    escaped(value).replaceAll("/", "\\/"),
    value.replaceAll("\\", "\\\\"),
    value.replace(/[\\']/g, "\\$&"),
    inForm,
    inUrl,
    strictly,
    strictly.replaceAll("%2F", "/"),
    encodeURI(value),
    Buffer.from(value).toString("base64").replace(/=+$/, ""),
  ];
}

/** The text with a mask such as `[masked API_TOKEN]` for each granted value, and for what a cut left of one. */
export function mask(text: string): string {
  if (!anySpelling) return text;
  const whole = text.replace(anySpelling, (found) => masks.get(found) ?? found);
  let result = "";
  let from = 0;
  for (const { 0: mark, index } of whole.matchAll(cut)) {
    result += maskEnds(whole.slice(from, index)) + mark;
    from = index + mark.length;
  }
  return result;
}

/** For a piece between two cuts, which may start with the end of a value, or end with the start of one. */
function maskEnds(piece: string): string {
  if (piece.length < minPartChars) return piece;
  const [first, last] = [piece.slice(0, minPartChars), piece.slice(-minPartChars)];
  let [head, tail] = [
    { length: 0, label: "" },
    { length: 0, label: "" },
  ];
  for (const [spelling, label] of masks) {
    for (let at = spelling.indexOf(first); at >= 0; at = spelling.indexOf(first, at + 1)) {
      const part = spelling.slice(at);
      if (part.length > head.length && piece.startsWith(part) && isTelling(part))
        head = { length: part.length, label };
    }
    for (let at = spelling.indexOf(last); at >= 0; at = spelling.indexOf(last, at + 1)) {
      const part = spelling.slice(0, at + minPartChars);
      if (part.length > tail.length && piece.endsWith(part) && isTelling(part))
        tail = { length: part.length, label };
    }
  }
  return head.label + piece.slice(head.length, piece.length - tail.length) + tail.label;
}

/** A word or the start of an address could as well be anything else. */
function isTelling(part: string): boolean {
  return !/^([A-Za-z][a-z]{0,11}|\w+:\/{0,2}[a-z.]*(:\d*)?\/?)$/.test(part);
}

/** Masks every text in plain data. Whatever holds no granted value is returned as the very same object. */
export function maskAll<T>(data: T): T {
  if (!anySpelling) return data;
  if (typeof data === "string") return mask(data) as T;
  const isPlain = Array.isArray(data) || (data && Object.getPrototypeOf(data) === Object.prototype);
  if (!isPlain) return data;
  const entries = Object.entries(data as object);
  const masked = entries.map(([key, value]) => [key, maskAll(value)]);
  if (masked.every(([, value], index) => value === entries[index]?.[1])) return data;
  return (Array.isArray(data) ? masked.map(([, value]) => value) : Object.fromEntries(masked)) as T;
}

/** Masks the texts inside a JSON document, which stays valid. */
export function maskJson(text: string): string {
  if (!anySpelling) return text;
  const data = parseJson(text);
  const masked = maskAll(data);
  return masked === data ? text : JSON.stringify(masked);
}

/** Where each whole granted value stands in the text. */
export function findGranted(text: string): { start: number; end: number }[] {
  const found = anySpelling ? [...text.matchAll(anySpelling)] : [];
  return found.map(({ 0: value, index }) => ({ start: index, end: index + value.length }));
}

/** A mask that the text holds, if any. */
export function maskIn(text: string): string | undefined {
  return [...masks.values()].find((label) => text.includes(label));
}

/** Of any name, so that it holds in a process which was granted nothing. */
export function countMasks(text: string): number {
  return text.match(/\[masked [\w./-]+\]/g)?.length ?? 0;
}

/** A value, and the name that it was given under. */
export interface NamedValue {
  name: string;
  value: string;
}

const secretName =
  /pass(word|wd|phrase)|(^|[_.-])(pass|pwd|pw|pat|dsn|salt)$|secret|token|credential|auth$|key(_base)?$/i;
const publicName =
  /public|publishable|(cache|sort|primary|foreign|partition)_?key|_(url|uri|file|path|name)$/i;
/** Says something of a secret, as `secretName` and `TOKEN_TTL` do, and does not hold it. */
const aboutSecret =
  /(secret|token|password|credential)s?[_.-]?(name|type|file|path|header|ttl|timeout|lifetime|expir\w*|\w*length)$/i;
const commonWord =
  /^(development|production|staging|testing|localhost|127\.0\.0\.1|0\.0\.0\.0|postgres(ql)?|password|secret|example|default|(en|dis)abled|undefined|change_?me)$/i;
const placeholderWord =
  /^(your|my|the|a|some|not|real|here|change|me|changeme|replace|this|todo|example|sample|dummy|fake|test(ing)?|dev|local|only|insecure|placeholder|super|secret|password|token|api|jwt|key|x+|\d{1,3})?$/i;
const reference = /^(\$[{(A-Z_]|<.*>$|\{\{|%\w+%$|(process|os)\.env|(await |new )?[\w.]+\(.*\)$)/;
const urlPassword = /:\/\/[^\s:/@]{0,100}:([^\s/]{1,200})@/;
const assignment =
  /([A-Za-z_][\w.-]{0,100})["']?[ \t]{0,20}[:=][ \t]{0,20}(?:"((?:[^"\\\n]|\\.)*)"|'([^'\n]*)'|([^\s"'{[].*))/g;

export const dotenvFile = /(^|\/)(\.env([.-][^/]*)?|[^/]*\.env|\.envrc|\.dev\.vars|\.flaskenv)$/i;
const keyFile =
  /(^|\/)(id_(rsa|dsa|ecdsa|ed25519)|[^/]*\.(key|ppk|token|secret)|\.?([\w-]*[_-])?(token|secret|password|api[_-]?key)(\.txt)?)$/i;
const loginFile =
  /(^|\/)([._]netrc|\.(npmrc|pypirc|pgpass|git-credentials|s3cfg|my\.cnf)|auth\.json|[^/]*\.tfvars)$/i;
const secretsFile =
  /(^|[/._-])(secrets?|credentials?|creds|service[_-]?account)(([._-][^/]*)?\.(json|ya?ml|toml|ini|cfg|conf|properties|txt|local))?$/i;
const keyStore = /\.(p12|pfx|jks|keystore|kdbx)$/i;
const template = /[._-](example|sample|template|dist|tmpl)(\.\w+)?$/i;
/** Where `auth.json` holds the words of a login page. */
const translations = /(^|\/)(_?locales?|i18n|l10n|langs?|translations?)\/.*\.(json|ya?ml|properties)$/i;

/** By its name, a file that people keep credentials in. */
export function isCredentialsFile(path: string): boolean {
  return (
    [dotenvFile, keyFile, loginFile, secretsFile].some((names) => names.test(path)) &&
    !template.test(path) &&
    !translations.test(path)
  );
}

/** Binary, so that only its name tells of the key in it. */
export function isKeyStore(path: string): boolean {
  return keyStore.test(path);
}

/** The values on one line of a dotenv, JSON, YAML, INI or netrc file. A line that is one word has no name. */
export function valuesOn(line: string): NamedValue[] {
  const text = line.trim();
  if (/^[\w+/.~-]+=*$/.test(text) && !/^[A-Z_\d]+=$/.test(text)) return [{ name: "", value: text }];
  const assigned = [...text.matchAll(assignment)].map(([, name = "", double, single, bare = ""]) => ({
    name,
    value: double?.replace(/\\(.)/g, unescaped) ?? single ?? bare.replace(/\s+#.*|[,;]$/, ""),
  }));
  const password =
    passwordIn(text) ?? /(?:^(?:machine|login)\s.*\s|^)password\s+([^\s=:]\S*)/.exec(text)?.[1];
  return password ? [...assigned, { name: "password", value: password }] : assigned;
}

function unescaped(_: string, letter: string): string {
  return letter === "n" ? "\n" : letter;
}

function passwordIn(url: string): string | undefined {
  return urlPassword.exec(url)?.[1];
}

function hasSecretName({ name }: NamedValue): boolean {
  return secretName.test(name) && !publicName.test(name) && !aboutSecret.test(name);
}

/** Holds a long run of letters and digits, as a generated key does. */
function looksRandom(value: string): boolean {
  const runs = value.match(/[A-Za-z\d+]{16,}|[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}/g) ?? [];
  return runs.some((run) => /\d.*[a-z].*\d|[a-z].*\d.*[a-z]/i.test(run.slice(0, 100)));
}

/** Too short or too common to be told from any other text. */
function isOrdinary(named: NamedValue): boolean {
  const { value } = named;
  if (commonWord.test(value) || reference.test(value)) return true;
  if (hasSecretName(named)) return value.length < 6;
  return (
    value.length < 8 || /^([a-z]{1,12}|(\w+:\/\/)?(localhost|127\.0\.0\.1)(:\d+)?[/a-z_]*)$/i.test(value)
  );
}

/** Whether a value among settings is likely to be a real secret, though no scanner knows its shape. */
export function looksSecret(named: NamedValue): boolean {
  const { name, value } = named;
  if (isOrdinary(named) || value.split(/[\s_.-]+/).every((word) => placeholderWord.test(word))) return false;
  if (hasSecretName(named)) return !/^(\d{1,7}|\.{0,2}\/[\w./-]+\.\w+)$/.test(value);
  return (
    looksRandom(value) && !/public|publishable|(^|_)(id|ami|arn|sha|hash|commit|digest|version)$/i.test(name)
  );
}
