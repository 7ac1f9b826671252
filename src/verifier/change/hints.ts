import type { Edit } from "./blobs.ts";
import { literalsOf, mask } from "./code.ts";
import { languageOf } from "./paths.ts";

const suppression =
  /(?:\/\/|\/\*|#)[ \t]*(?:eslint-disable|oxlint-disable|biome-ignore|@ts-(?:ignore|nocheck|expect-error)|noqa|type:\s*ignore|(?:pylint|mypy|pyright|ruff|flake8):\s*(?:disable|ignore|noqa)|nolint|lint:ignore|shellcheck disable)|#!?\[allow\(|@Suppress(?:Warnings)?\(/g;

export function addedSuppressions({ path, before, after }: Edit): number {
  const language = languageOf(path);
  if (!language) return 0;
  const count = (text: string) => {
    const found = [...text.matchAll(suppression)];
    const masked = found.length > 0 ? mask(text, language) : "";
    return found.filter(({ index }) => masked[index] !== '"').length;
  };
  return count(after) - count(before);
}

/** Values that are unlikely to be in two files by chance: long numbers, and strings that are more than a word or a path. */
export function distinctiveLiterals(path: string, text: string): Set<string> {
  const language = languageOf(path);
  if (!language) return new Set();
  const strings = literalsOf(text.replace(/^\s*import\b.*|\b(from|require\()\s*["'].*/gm, ""), language)
    .map((literal) => literal.slice(1, -1))
    .filter(
      (value) => value.length >= 6 && value.length <= 200 && !/^[a-zA-Z_-]+$|^use strict$|\n/.test(value),
    );
  const numbers = (mask(text, language).match(/\b\d[\d.]{3,}\b/g) ?? []).filter(
    (value) => !/^(\d+000?|1024|[\d.]+\.0+)$/.test(value),
  );
  return new Set([...strings, ...numbers]);
}

/** Where the tests of a source file usually are. */
export function likelyTests(path: string): string[] {
  const [, folder = "", stem = "", extension = ""] = /^(.*\/)?([^/]+)\.(\w+)$/.exec(path) ?? [];
  const names = [`${stem}.test`, `${stem}.spec`, `${stem}_test`, `test_${stem}`].map(
    (name) => `${name}.${extension}`,
  );
  const mirrored = ["test/", "tests/"].map((tests) => folder.replace(/(?<=^|\/)(src|lib)\//, tests));
  const folders = new Set([folder, `${folder}__tests__/`, "test/", "tests/", ...mirrored]);
  return [...folders].flatMap((each) => names.map((name) => each + name));
}
