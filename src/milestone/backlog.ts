import { readdirSync, readFileSync, statSync } from "node:fs";
import { join, posix, sep } from "node:path";
import { type Problem, plainText } from "../contract/owner-file.ts";
import { lineAt, type YamlResult } from "../contract/yaml.ts";
import { listTree } from "../platform/commits.ts";
import { unlessMissing } from "../platform/files.ts";
import type { Repository } from "../platform/repository.ts";
import { counted, decodeUtf8, lineNumberAt } from "../platform/text.ts";
import { AssayError } from "../protocol/errors.ts";
import { grouped } from "../protocol/numbers.ts";
import type { CheckpointFinding, CheckpointKind } from "../protocol/planning.ts";
import { blobReader, maxBlobBytes } from "../verifier/change/blobs.ts";
import { idKey } from "./names.ts";
import { type Packet, parsePacket } from "./packet/packet.ts";
import { parseRecord, type RecordEntry, recordPath } from "./record.ts";

/** The text of the record and of each packet, by path. */
export type Sources = Record<string, string>;

export interface Backlog {
  /** In the order of their files. Ids that they refer to are spelt as their owners spell them. */
  packets: Packet[];
  record: RecordEntry[];
  /** Files that do not parse, and duplicate ids. */
  findings: CheckpointFinding[];
}

export const tasksFolder = ".assay/tasks";
const isPacketPath = (path: string) => /^\.assay\/tasks(\/[^/.][^/]*)+\.ya?ml$/i.test(path);
/** Stands for a file that is binary or far too large. */
const unreadable = "\0";

/** Each packet is checked against all those that it waits for. */
const maxPackets = 2000;

function refuseTooMany(paths: string[]): void {
  const count = paths.filter(isPacketPath).length;
  if (count <= maxPackets) return;
  throw new AssayError(
    "too_many_packets",
    `${tasksFolder} holds ${counted(count, "packet")}, and the limit is ${grouped(maxPackets)}.`,
    "Remove those of finished milestones, or split the work into several.",
  );
}

export async function readSources(repository: Repository, commit: string): Promise<Sources> {
  const listed = await listTree(repository, commit, ["-r", "--name-only"], [recordPath, `${tasksFolder}/`]);
  const paths = listed.filter((path) => path === recordPath || isPacketPath(path));
  refuseTooMany(paths);
  const read = blobReader(repository);
  const blobs = await Promise.all(paths.map((path) => read(commit, path)));
  return Object.fromEntries(
    paths.flatMap((path, index) => (blobs[index] ? [[path, blobs[index].text ?? unreadable]] : [])),
  );
}

/** Line ends are as `readSources` gives them, so that the two compare. */
export function readWorkingSources({ root }: Repository): Sources {
  const folder = join(root, tasksFolder);
  const names = unlessMissing(() => readdirSync(folder, { encoding: "utf8", recursive: true })) ?? [];
  const paths = names.map((name) => `${tasksFolder}/${name.replaceAll(sep, "/")}`);
  refuseTooMany(paths);
  const sources: Sources = {};
  for (const path of [recordPath, ...paths.filter(isPacketPath)]) {
    const file = join(root, path);
    const stats = unlessMissing(() => statSync(file));
    if (!stats?.isFile()) continue;
    sources[path] =
      stats.size > maxBlobBytes ? unreadable : decodeUtf8(readFileSync(file)).replaceAll("\r\n", "\n");
  }
  return sources;
}

export function loadBacklog(sources: Sources): Backlog {
  const { record, findings } = loadRecord(sources[recordPath] ?? "");
  const packets = new Map<string, Packet>();
  const files = Object.entries(sources).filter(([file]) => isPacketPath(file));
  for (const [file, text] of files.sort(([a], [b]) => a.localeCompare(b, "en", { numeric: true }))) {
    const read = notUtf8(text) ?? parseOnce(file, text);
    if (!read.ok) {
      findings.push(
        ...read.problems.map((problem) => rejection("bad_schema", file, probableId(file, text), problem)),
      );
      continue;
    }
    const { id } = read.value;
    const first = packets.get(idKey(id));
    if (!first) {
      packets.set(idKey(id), read.value);
      continue;
    }
    const message = `The id \`${id}\` is a duplicate: ${first.file} has it too. Give each task its own.`;
    findings.push(
      rejection("duplicate_id", file, first.id, { line: lineAt(plainText(text), ["task_id"]), message }),
    );
  }
  const entries = new Map(record.map((entry) => [idKey(entry.id), entry]));
  return {
    packets: [...packets.values()].map((packet) => respelt(packet, packets, entries)),
    record,
    findings,
  };
}

function loadRecord(text: string): Pick<Backlog, "record" | "findings"> {
  const read = notUtf8(text) ?? parseRecord(text);
  if (!read.ok) {
    return {
      record: [],
      findings: read.problems.map((each) => rejection("bad_schema", recordPath, null, each)),
    };
  }
  const keys = read.value.map(({ id }) => idKey(id));
  const isFirst = ({ id }: RecordEntry, index: number) => keys.indexOf(idKey(id)) === index;
  const findings = read.value.flatMap((entry, index) =>
    isFirst(entry, index)
      ? []
      : rejection("duplicate_id", recordPath, null, {
          line: lineAt(plainText(text), ["entries", index, "id"]),
          message: `The id \`${entry.id}\` is a duplicate. Give each entry its own.`,
        }),
  );
  return { record: read.value.filter(isFirst), findings };
}

const lastParsed = new Map<string, { text: string; read: YamlResult<Packet> }>();

function parseOnce(file: string, text: string): YamlResult<Packet> {
  const last = lastParsed.get(file);
  const read = last?.text === text ? last.read : parsePacket(file, text);
  lastParsed.set(file, { text, read });
  return read;
}

function notUtf8(text: string): YamlResult<never> | null {
  const offset = text.search(/[\0\ufffd]/);
  if (offset < 0) return null;
  const line = lineNumberAt(text, offset);
  return {
    ok: false,
    problems: [{ line, message: "This is not a small UTF-8 text file. Save it as UTF-8." }],
  };
}

function respelt(packet: Packet, packets: Map<string, Packet>, entries: Map<string, RecordEntry>): Packet {
  const taskId = (id: string) => packets.get(idKey(id))?.id ?? id;
  return {
    ...packet,
    dependsOn: packet.dependsOn.map(taskId),
    parent: packet.parent && taskId(packet.parent),
    pins: packet.pins.map((pin) => ({ ...pin, id: entries.get(idKey(pin.id))?.id ?? pin.id })),
  };
}

/** Of a packet that does not parse. */
function probableId(file: string, text: string): string {
  return /^task_id: *["']?([\w-][\w.-]{0,55})["']?\s*(#.*)?$/m.exec(text)?.[1] ?? posix.parse(file).name;
}

function rejection(
  kind: CheckpointKind,
  file: string,
  task: string | null,
  { line, message }: Problem,
): CheckpointFinding {
  return { layer: "code", kind, message, task, file, line };
}
