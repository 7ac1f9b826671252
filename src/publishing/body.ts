import { redactTogether } from "../model/redaction/redact.ts";
import { type MarkdownLine, markdownSections } from "../protocol/markdown.ts";

/** Sections for other people to read: without personal data or secrets, and within GitHub's limit. */
export async function publicMarkdown(sections: MarkdownLine[][], whereElse: string): Promise<string> {
  return markdownSections(await Promise.all(sections.map(redacted)), whereElse);
}

async function redacted(lines: MarkdownLine[]): Promise<MarkdownLine[]> {
  const texts = await redactTogether(lines.map(({ text }) => text));
  return lines.map((line, index) => ({ ...line, text: texts[index] ?? "" }));
}
