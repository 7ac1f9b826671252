import { countAssertions } from "./assertions.ts";
import type { Edit } from "./blobs.ts";
import { mask } from "./code.ts";
import { type Language, languageOf } from "./paths.ts";

const declarations: Partial<Record<Language, RegExp>> = {
  javascript: /(?<![.\w])(?:t\.)?(?:test|it|specify)(?:\.\w+)*\s*[(`]/g,
  python: /\bdef\s+test/g,
  go: /\bfunc\s+(?:Test|Example|Fuzz)|\.Run\(/g,
  java: /@\w*Test\b/g,
};

/**
 * How many more assertions run than are written, because `tests` now hold tables. A row shows as a test that ran
 * without a declaration of its own; `testsGained` is how many more tests ran than on the base.
 */
export function assertionsInNewRows(tests: Edit[], testsGained: number): number {
  let rows = testsGained;
  let assertions = 0;
  let declared = 0;
  for (const { path, before, after } of tests) {
    const language = languageOf(path);
    if (!language) continue;
    const pattern = declarations[language];
    if (!pattern) return 0;
    const countDeclared = (text: string) => mask(text, language).match(pattern)?.length ?? 0;
    const added = addedCode(before, after, language);
    rows -= countDeclared(after) - countDeclared(before);
    assertions += countAssertions(added, language);
    declared += countDeclared(added);
  }
  return testsGained < 0 ? 0 : rows * Math.ceil(assertions / Math.max(declared, 1));
}

/** The new lines, masked. The whole text is masked first, since a line may lie inside a comment. */
function addedCode(before: string, after: string, language: Language): string {
  const old = new Set(before.split("\n").map((line) => line.trim()));
  const masked = mask(after, language);
  return [...after.matchAll(/.+/g)]
    .filter(([line]) => !old.has(line.trim()))
    .map(({ 0: line, index }) => masked.slice(index, index + line.length))
    .join("\n");
}
