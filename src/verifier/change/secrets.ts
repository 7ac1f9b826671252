import { scanForSecrets } from "../../platform/secret-scanner.ts";
import { lineNumberAt } from "../../platform/text.ts";
import type { Edit } from "./blobs.ts";

export interface Secret {
  edit: Edit;
  line: number;
  /** The scanner's name for its kind, such as `github`. */
  kind: string;
}

/** Credentials for a machine that only a developer has, or that are plainly made up. */
const placeholder =
  /@(localhost|127\.0\.0\.1|[\w-]+|[\w.-]*(example\.\w+|\.(test|local|invalid)))(?![\w.-])|:(pass(word)?|secret|pwd|test|bar)@|EXAMPLE|x{8}/i;

/** Secrets in added lines. One that the changed files held before has only moved. */
export async function addedSecrets(edits: Edit[]): Promise<Secret[]> {
  const texts = edits.map(addedText);
  const content = texts.join("\n");
  if (content.trim() === "") return [];
  return (await scanForSecrets(content)).flatMap(({ start, end, kind }) => {
    const secret = content.slice(start, end);
    if (placeholder.test(secret) || edits.some(({ before }) => before.includes(secret))) return [];
    let offset = start;
    for (const [index, edit] of edits.entries()) {
      const text = texts[index] ?? "";
      if (offset < text.length) {
        return [{ edit, line: lineNumberAt(text, offset), kind }];
      }
      offset -= text.length + 1;
    }
    return [];
  });
}

/** The new text with the lines that were there before left blank, so that line numbers hold. */
function addedText({ before, after }: Edit): string {
  const old = new Set(before.split("\n"));
  // A replaced key keeps its BEGIN and END lines.
  return after
    .split("\n")
    .map((line) => (old.has(line) && !line.includes("-----") ? "" : line))
    .join("\n");
}
