import {
  appendFileSync,
  closeSync,
  constants,
  fdatasyncSync,
  fstatSync,
  openSync,
  readSync,
  statSync,
  writeSync,
} from "node:fs";
import { dirname } from "node:path";
import * as z from "zod";
import { digest } from "./digest.ts";
import { errnoOf, unlessMissing } from "./files.ts";
import { makeFolder } from "./repository.ts";
import { decodeUtf8 } from "./text.ts";

const newline = 0x0a;
const blockBytes = 64 * 1024;
const checksumKey = ',"checksum":"';
const checksumLength = 12;
const sealLength = `${checksumKey}"}`.length + checksumLength;

/** Holds each durable line again, at the same offset. */
const copyOf = (file: string): string => `${file}.copy`;

/** Appends one line, with its checksum. A `durable` one is on the disk when this returns, and has a copy. */
export function appendLine<Entry extends { version: number }>(
  file: string,
  value: Entry,
  { durable = false } = {},
): void {
  makeFolder(dirname(file));
  const descriptor = openSync(file, "a+", 0o600);
  try {
    const { offset, bytes } = appendTo(descriptor, value);
    if (!durable) return;
    fdatasyncSync(descriptor);
    // Otherwise another process appended too, and the offset may be that of its line.
    if (fstatSync(descriptor).size === offset + bytes.length) keepCopy(copyOf(file), offset, bytes);
  } finally {
    closeSync(descriptor);
  }
}

/** After a torn write it starts a new line, so that the tear spoils nothing else. */
export function appendTo(descriptor: number, value: { version: number }): { offset: number; bytes: Buffer } {
  const { size } = fstatSync(descriptor);
  const torn = size > 0 && readBytes(descriptor, size - 1, size)[0] !== newline;
  const bytes = Buffer.from(`${torn ? "\n" : ""}${sealed(JSON.stringify(value).slice(0, -1))}\n`);
  appendFileSync(descriptor, bytes);
  return { offset: size + Number(torn), bytes: bytes.subarray(Number(torn)) };
}

/** The copy is blank where a write never finished, and has a hole where the file is older than it. */
function keepCopy(copy: string, offset: number, bytes: Buffer): void {
  try {
    const descriptor = openSync(copy, constants.O_WRONLY | constants.O_CREAT, 0o600);
    try {
      const from = Math.min(offset, fstatSync(descriptor).size || Math.max(0, offset - 1));
      const padded = Buffer.concat([Buffer.alloc(offset - from, newline), bytes]);
      writeSync(descriptor, padded, 0, padded.length, from);
    } finally {
      closeSync(descriptor);
    }
  } catch (error) {
    // The line itself is stored, and a caller that heard otherwise would store it twice.
    if (!errnoOf(error)) throw error;
  }
}

/** `body` is an object's JSON without its closing brace. */
export function sealed(body: string): string {
  return `${body}${checksumKey}${digest(body, checksumLength)}"}`;
}

function isSealed(text: string): boolean {
  return text === sealed(text.slice(0, -sealLength));
}

export interface Line {
  /** Undefined when the line is no JSON, or fails its checksum. */
  value: unknown;
  /** Where the line starts in the file. */
  offset: number;
  /** It is damaged in the file, and `value` is from the copy. */
  mended?: boolean;
  /** Its write never finished, so nothing was done on the strength of it. */
  unfinished?: boolean;
  /** The version that it names, whatever its checksum says: a later version may compute that otherwise. */
  version?: number;
}

/** Only `lost` hides something that happened. The reader of a file that holds limits must then assume the worst. */
export type Damage = "torn" | "mended" | "lost";

/** The version in which a kind of file is written. */
export interface Format {
  version: number;
  /** Brings what `version` or an earlier one stored to today's shape. What it gives is parsed afterwards. */
  migrate?(stored: Record<string, unknown>, version: number): unknown;
  /** Thrown for a line of a later version. Without it, such a line counts as lost. */
  newer?(): Error;
}

/** What each line comes to. */
export function* entriesIn<Entry>(
  lines: Iterable<Line>,
  schema: z.ZodType<Entry>,
  format: Format,
): Generator<{ entry?: Entry; damage?: Damage; offset: number }> {
  for (const { value, offset, mended, unfinished, version: named = 0 } of lines) {
    if (format.newer && named > format.version) throw format.newer();
    // zod would first compile the schema, which takes far longer than reading the few entries that are needed.
    const stored = versionedSchema.safeParse(value, { jitless: true }).data;
    const isKnown = stored && stored.version >= 1 && stored.version <= format.version;
    const entry =
      isKnown && schema.safeParse(format.migrate?.(stored, stored.version) ?? value, { jitless: true }).data;
    if (entry) yield { entry, offset, ...(mended && { damage: "mended" }) };
    else yield { damage: unfinished ? "torn" : "lost", offset };
  }
}

/** The lines before the offset `end`, last first. It reads only as far as the caller goes. A missing file has none. */
export function* linesFromEnd(file: string, end = Number.POSITIVE_INFINITY): Generator<Line> {
  for (const span of spansFromEnd(file, end)) {
    const { text, offset } = span;
    const value = parseJson(text);
    const version = versionOf(value);
    if (isSealed(text)) {
      yield { value, offset, version };
      continue;
    }
    const copy = inCopy(copyOf(file), span);
    if (typeof copy === "object") {
      const whole = parseJson(copy.text);
      yield {
        value: whole,
        offset: copy.offset,
        mended: true,
        version: Math.max(version ?? 0, versionOf(whole) ?? 0),
      };
      // Damage may have joined or split lines, so the copy says where the one before ends.
      return yield* linesFromEnd(file, copy.offset);
    }
    // The first release wrote no checksums.
    const trusted = !text.slice(-sealLength).startsWith(checksumKey);
    const unfinished = copy === "blank" || (value === undefined && isCutShort(text));
    yield { value: trusted ? value : undefined, offset, unfinished, version };
  }
}

const versionedSchema = z.looseObject({ version: z.number() });

function versionOf(value: unknown): number | undefined {
  return versionedSchema.safeParse(value, { jitless: true }).data?.version;
}

/** The whole line that the copy has where `span` ends. */
function inCopy(copy: string, { offset, end }: Span): Span | "blank" | "unknown" {
  const descriptor = unlessMissing(() => openSync(copy, "r"));
  if (descriptor === null) return "unknown";
  try {
    if (fstatSync(descriptor).size === 0) return "unknown";
    const bytes = readBytes(descriptor, offset, end);
    if (bytes.every((byte) => byte === newline)) return "blank";
    if (bytes.includes(0)) return "unknown";
  } finally {
    closeSync(descriptor);
  }
  const [last] = spansFromEnd(copy, end);
  return last && last.end >= end - 1 && isSealed(last.text) ? last : "unknown";
}

/** Whether text that is no JSON reads as the start of an entry, and as nothing more. */
function isCutShort(text: string): boolean {
  const seal = text.lastIndexOf(checksumKey);
  if (!text.startsWith("{") || text.includes("\0") || (seal >= 0 && text.length - seal >= sealLength))
    return false;
  const outsideStrings = text.replace(/"[^"\\]*(?:\\.[^"\\]*)*(?:"|\\?$)/gs, "");
  const count = (pattern: RegExp) => outsideStrings.match(pattern)?.length ?? 0;
  const onlyJson = /^[{}[\]:,\d.e+-]*[a-z]{0,4}$/.test(outsideStrings.replace(/true|false|null/g, ""));
  return onlyJson && count(/[{[]/g) > count(/[}\]]/g);
}

interface Span {
  text: string;
  offset: number;
  /** After its newline, if it has one. */
  end: number;
}

function* spansFromEnd(file: string, before: number): Generator<Span> {
  const descriptor = unlessMissing(() => openSync(file, "r"));
  if (descriptor === null) return;
  try {
    let start = Math.min(before, fstatSync(descriptor).size);
    let unread: Buffer = Buffer.alloc(0);
    while (start > 0 || unread.length > 0) {
      const lineStart = unread.subarray(0, -1).lastIndexOf(newline) + 1;
      if (lineStart === 0 && start > 0) {
        const from = Math.max(0, start - Math.max(blockBytes, unread.length));
        unread = Buffer.concat([readBytes(descriptor, from, start), unread]);
        start = from;
        continue;
      }
      const text = decodeUtf8(unread.subarray(lineStart)).replace(/\r?\n$/, "");
      if (text) yield { text, offset: start + lineStart, end: start + unread.length };
      unread = unread.subarray(0, lineStart);
    }
  } finally {
    closeSync(descriptor);
  }
}

/** The version that the first line names, if there is one. */
export function firstVersion(file: string): number | undefined {
  const descriptor = unlessMissing(() => openSync(file, "r"));
  if (descriptor === null) return undefined;
  try {
    for (let length = blockBytes; ; length *= 2) {
      const bytes = readBytes(descriptor, 0, length);
      const end = bytes.indexOf(newline);
      if (end < 0 && bytes.length === length) continue;
      return versionOf(parseJson(decodeUtf8(end < 0 ? bytes : bytes.subarray(0, end))));
    }
  } finally {
    closeSync(descriptor);
  }
}

/** Remembers what was read from each append-only file, for as long as the file stays as it is. */
export function untilAppended<T>(): (file: string, read: () => T) => T {
  const known = new Map<string, { stamp: string; value: T }>();
  return (file, read) => {
    const stats = statSync(file, { throwIfNoEntry: false });
    const stamp = `${stats?.size} ${stats?.ctimeMs}`;
    const last = known.get(file);
    const value = last?.stamp === stamp ? last.value : read();
    known.set(file, { stamp, value });
    return value;
  };
}

export function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** Undefined for text that is no JSON. */
export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

function readBytes(descriptor: number, from: number, to: number): Buffer {
  const bytes = Buffer.alloc(to - from);
  return bytes.subarray(0, readSync(descriptor, bytes, 0, bytes.length, from));
}
