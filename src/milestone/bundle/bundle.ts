import { redactTogether } from "../../model/redaction/redact.ts";
import type { Surroundings } from "../../objective/host.ts";
import { type MarkdownLine, markdownSections } from "../../protocol/markdown.ts";
import type { Ledger } from "../state/ledger.ts";
import { type BundleFacts, gatherFacts } from "./facts.ts";
import { bundleSections } from "./sections.ts";

/** The review bundle, with links from the repository's root. */
export async function makeBundle(surroundings: Surroundings, ledger: Ledger): Promise<string> {
  return writeBundle(await gatherFacts(surroundings, ledger), null);
}

/** `site`: where the repository's pages are, as seen from a pull request. */
export async function writeBundle(facts: BundleFacts, site: string | null): Promise<string> {
  const sections = await Promise.all(bundleSections(facts, site).map(redacted));
  return markdownSections(
    sections,
    "see `.assay/verdicts/` on the branch, or `assay milestone status --json`",
  );
}

async function redacted(lines: MarkdownLine[]): Promise<MarkdownLine[]> {
  const texts = await redactTogether(lines.map(({ text }) => text));
  return lines.map((line, index) => ({ ...line, text: texts[index] ?? "" }));
}
