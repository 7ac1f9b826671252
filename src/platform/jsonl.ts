import {
  appendFileSync,
  closeSync,
  fdatasyncSync,
  fstatSync,
  mkdirSync,
  openSync,
  readSync,
  statSync,
} from "node:fs";
import { dirname } from "node:path";
import { unlessMissing } from "./errno.ts";

const newline = 0x0a;
const blockBytes = 64 * 1024;

/** Appends one JSON line. After a torn write it starts a new line, so that the tear spoils nothing else. */
export function appendLine(file: string, value: unknown, { durable = false } = {}): void {
  mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
  const descriptor = openSync(file, "a+", 0o600);
  try {
    const { size } = fstatSync(descriptor);
    const torn = size > 0 && readBytes(descriptor, size - 1, size)[0] !== newline;
    appendFileSync(descriptor, `${torn ? "\n" : ""}${JSON.stringify(value)}\n`);
    if (durable) fdatasyncSync(descriptor);
  } finally {
    closeSync(descriptor);
  }
}

export interface Line {
  /** Undefined when the line is no JSON. */
  value: unknown;
  /** Where the line starts in the file. */
  offset: number;
}

/** The lines before the offset `end`, last first. It reads only as far as the caller goes. A missing file has none. */
export function* linesFromEnd(file: string, end = Number.POSITIVE_INFINITY): Generator<Line> {
  const descriptor = unlessMissing(() => openSync(file, "r"));
  if (descriptor === null) return;
  try {
    let start = Math.min(end, fstatSync(descriptor).size);
    let unread: Buffer = Buffer.alloc(0);
    while (start > 0 || unread.length > 0) {
      const lineStart = unread.lastIndexOf(newline) + 1;
      if (lineStart === 0 && start > 0) {
        const from = Math.max(0, start - Math.max(blockBytes, unread.length));
        unread = Buffer.concat([readBytes(descriptor, from, start), unread]);
        start = from;
        continue;
      }
      const text = unread.subarray(lineStart).toString().trim();
      if (text) yield { value: parseJson(text), offset: start + lineStart };
      unread = unread.subarray(0, Math.max(0, lineStart - 1));
    }
  } finally {
    closeSync(descriptor);
  }
}

/** Undefined when the file is missing, or its first line is no JSON. */
export function firstLine(file: string): unknown {
  const descriptor = unlessMissing(() => openSync(file, "r"));
  if (descriptor === null) return undefined;
  try {
    for (let length = blockBytes; ; length *= 2) {
      const bytes = readBytes(descriptor, 0, length);
      const end = bytes.indexOf(newline);
      if (end < 0 && bytes.length === length) continue;
      return parseJson(new TextDecoder().decode(end < 0 ? bytes : bytes.subarray(0, end)));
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
