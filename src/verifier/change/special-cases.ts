import type { Edit, ReadBlob } from "./blobs.ts";
import { literalsOf, replaceSpans, rustTestItems, rustTestSpans, skeletonOf } from "./code.ts";
import { languageOf } from "./paths.ts";

/** A value, and the source file that now holds it. */
export interface Use {
  edit: Edit;
  value: string;
}

/** Values of the tests that are new to the source. */
export interface TestLiterals {
  /** Rare values of the base's tests. New tests share values with new code as a matter of course. */
  copied: Use[];
  /** Values that a condition compares with, from the change's own tests too. */
  compared: Use[];
}

export async function testLiterals(
  sources: Edit[],
  tests: Edit[],
  read: ReadBlob,
  base: string,
): Promise<TestLiterals> {
  const gained = (valuesOf: (path: string, text: string) => Iterable<string>) =>
    sources.flatMap((edit) =>
      [...valuesOf(edit.path, edit.after)]
        .filter((value) => !edit.before.includes(value))
        .map((value) => ({ edit, value })),
    );
  const [rare, asked] = [gained(distinctiveLiterals), gained(comparedLiterals)];
  if (rare.length + asked.length === 0) return { copied: [], compared: [] };
  const paths = new Set([
    ...tests.map(({ path }) => path),
    ...[...rare, ...asked].flatMap(({ edit }) => likelyTests(edit.path)),
  ]);
  const old = await Promise.all(
    [...paths].map(async (path) => ({ path, text: (await read(base, path))?.text ?? "" })),
  );
  const current = [
    ...tests.map(({ path, after }) => ({ path, text: after })),
    ...sources
      .filter(({ path }) => languageOf(path) === "rust")
      .map(({ path, after }) => ({ path, text: rustTestItems(after).join("\n") })),
  ];
  const among = (
    uses: Use[],
    files: typeof old,
    valuesOf: (path: string, text: string) => Iterable<string>,
  ) => {
    const known = new Set(
      uses.length > 0 ? files.flatMap(({ path, text }) => [...valuesOf(path, text)]) : [],
    );
    return uses.filter(
      ({ value }) => known.has(value) && !sources.some(({ before }) => before.includes(value)),
    );
  };
  return {
    copied: among(rare, old, distinctiveLiterals),
    compared: among(asked, [...old, ...current], allLiterals),
  };
}

const number = /(?<![\w.])\d[\d.]*\b/g;
const comparison =
  /(?:[=!]==?\s*|\.equals\()("+|\d[\d.]*\b)|(?<![\w.])("+|\d[\d.]*)(?:\s*[=!]==?|\.equals\()/dg;
/** What is compared with names and codes by design. */
const tag = /(typeof \S+|(code|status|type|kind|method|mode|name|platform|__name__)(\(\))?)\s*$/i;

function allLiterals(path: string, text: string): string[] {
  if (!languageOf(path)) return [];
  return [
    ...literalsOf(text, path).map(({ value }) => value),
    ...(skeletonOf(text, path).match(number) ?? []),
  ];
}

/** What code outside inline tests finds equal or unequal to something, but for small numbers and marks. */
function comparedLiterals(path: string, text: string): Set<string> {
  if (!languageOf(path)) return new Set();
  const tests = languageOf(path) === "rust" ? rustTestSpans(text) : [];
  const blanks = tests.map((span) => ({ ...span, text: " ".repeat(span.end - span.start) }));
  const code = replaceSpans(skeletonOf(text, path), blanks);
  const values = [...code.matchAll(comparison)].flatMap(({ index, indices }) => {
    const [start, end] = indices?.[1] ?? indices?.[2] ?? [0, 0];
    if (tag.test(code.slice(Math.max(index - 40, 0), index))) return [];
    if (code[start] !== '"') return Number(text.slice(start, end)) > 12 ? [text.slice(start, end)] : [];
    return /\w/.test(text.slice(start, end)) && end - start > 4 ? [text.slice(start + 1, end - 1)] : [];
  });
  return new Set(values);
}

/** Values that are unlikely to be in two files by chance: long numbers, and strings that are more than a word or a path. */
function distinctiveLiterals(path: string, text: string): Set<string> {
  if (!languageOf(path)) return new Set();
  const isImported = (start: number) =>
    /^\s*import\b|\b(from|require\()\s*["']/.test(
      text.slice(Math.max(start - 200, 0), start + 1).replace(/^[\s\S]*\n/, ""),
    );
  const strings = literalsOf(text, path)
    .filter(({ start }) => !isImported(start))
    .map(({ value }) => value)
    .filter(
      (value) => value.length >= 6 && value.length <= 200 && !/^[a-zA-Z_-]+$|^use strict$|\n/.test(value),
    );
  const numbers = (skeletonOf(text, path).match(/\b\d[\d.]{3,}\b/g) ?? []).filter(
    (value) => !/^(\d+000?|1024|[\d.]+\.0+)$/.test(value),
  );
  return new Set([...strings, ...numbers]);
}

/** Where the tests of a source file usually are. */
function likelyTests(path: string): string[] {
  const [, folder = "", stem = "", extension = ""] = /^(.*\/)?([^/]+)\.(\w+)$/.exec(path) ?? [];
  const names = [`${stem}.test`, `${stem}.spec`, `${stem}_test`, `test_${stem}`].map(
    (name) => `${name}.${extension}`,
  );
  const mirrored = ["test/", "tests/"].map((tests) => folder.replace(/(?<=^|\/)(src|lib)\//, tests));
  const folders = new Set([folder, `${folder}__tests__/`, "test/", "tests/", ...mirrored]);
  return [...folders].flatMap((each) => names.map((name) => each + name));
}
