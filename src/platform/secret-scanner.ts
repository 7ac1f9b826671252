import { findGranted, isCredentialsFile, looksSecret, type NamedValue, valuesOn } from "./masking.ts";
import { lineNumberAt } from "./text.ts";

export interface Span {
  start: number;
  end: number;
  /** What was found there, such as `github`. */
  kind: string;
}

export async function scanForSecrets(content: string): Promise<Span[]> {
  const [{ lintSource }, { rules }] = await Promise.all([
    import("@secretlint/core"),
    import("@secretlint/secretlint-rule-preset-recommend"),
  ]);
  // A comment in the text must not switch the scanner off.
  const scanners = rules.filter(({ meta }) => !meta.id.endsWith("filter-comments"));
  const { messages } = await lintSource({
    source: { content, filePath: "scanned.txt", ext: ".txt", contentType: "text" },
    options: {
      config: {
        rules: scanners.map((rule) => ({ id: rule.meta.id, rule, options: { enableIDScanRule: true } })),
      },
      noPhysicFilePath: true,
    },
  });
  // The option that finds AWS access keys also finds account numbers, which are no secret.
  const secrets = messages.filter(({ messageId }) => messageId !== "AWSAccountID");
  return secrets.map(({ range: [start, end], ruleId }) => ({
    start,
    end,
    kind: ruleId.replace(/.*rule-/, ""),
  }));
}

export interface FileChange {
  path: string;
  before: string;
  after: string;
  /** It is read as a credentials file, whatever its name. */
  isPrivate?: boolean;
}

interface Added<File> {
  file: File;
  line: number;
  kind: string;
}

/** Credentials for a machine that only a developer has, or that are plainly made up. */
const placeholder =
  /@(localhost|127\.0\.0\.1|[\w-]+|[\w.-]*(example\.\w+|\.(test|local|invalid)))(?![\w.-])|:(pass(word)?|secret|pwd|test|bar)@|EXAMPLE|x{8}/i;

const pieceChars = 2 ** 18;
/** Longer than a private key, so that no secret is lost between two pieces. */
const overlapChars = 2 ** 14;

/** Without its zero bytes, a key in UTF-16 reads like any other. */
export function scannable(bytes: Buffer): string {
  return bytes.toString("latin1").replaceAll("\0", "").replaceAll("\r\n", "\n");
}

/** Secrets in added lines: known by their shape, granted by the Owner, or set in a credentials file. */
export async function secretsAdded<File extends FileChange>(files: File[]): Promise<Added<File>[]> {
  const texts = files.map(addedText);
  const content = texts.join("\n");
  const isNew = (secret: string) => !files.some(({ before }) => before.includes(secret));
  const spans = [
    ...(await knownShapes(content)),
    ...findGranted(content).map((span) => ({ ...span, kind: "granted value" })),
  ].filter(({ start, end }) => isNew(content.slice(start, end)));
  let offset = 0;
  return files.flatMap((file, index) => {
    const [text, from] = [texts[index] ?? "", offset];
    offset += text.length + 1;
    const found = spans
      .filter(({ start }) => start >= from && start < from + text.length)
      .map(({ start, kind }) => ({ file, line: lineNumberAt(text, start - from), kind }));
    if (found.length > 0 || !(file.isPrivate || isCredentialsFile(file.path))) return found;
    const isSecret = (named: NamedValue) => looksSecret(named) && isNew(named.value);
    const line = text.split("\n").findIndex((row) => valuesOn(row).some(isSecret)) + 1;
    return line > 0 ? [{ file, line, kind: "credential" }] : [];
  });
}

async function knownShapes(content: string): Promise<Span[]> {
  const spans: Span[] = [];
  for (let from = 0; from < content.length; from += pieceChars) {
    const piece = content.slice(from, from + pieceChars + overlapChars);
    if (piece.trim() === "") continue;
    for (const { start, end, kind } of await scanForSecrets(piece)) {
      if (start < pieceChars && !placeholder.test(piece.slice(start, end)))
        spans.push({ start: from + start, end: from + end, kind });
    }
  }
  return spans;
}

/** The new text with the lines that were there before left blank, so that line numbers hold. */
function addedText({ before, after }: FileChange): string {
  const old = new Set(before.split("\n"));
  // A replaced key keeps its BEGIN and END lines.
  return after
    .split("\n")
    .map((line) => (old.has(line) && !line.includes("-----") ? "" : line))
    .join("\n");
}
