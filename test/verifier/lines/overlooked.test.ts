import { expect, test } from "vitest";
import { overlookedEdits } from "../../../src/verifier/lines/overlooked.ts";
import { readStatements } from "../../../src/verifier/lines/statements.ts";
import { loadGrammars } from "../../../src/verifier/syntax.ts";

await loadGrammars(["a.js", "a.py", "a.go"]);

const files = {
  js: (find: string, drop: string) => `function find(name) {\n${find}\n}\nfunction drop(id) {\n${drop}\n}\n`,
  py: (find: string, drop: string) =>
    `def find(self, name):\n    ${find}\ndef drop(self, id):\n    ${drop}\n`,
  go: (find: string, drop: string) =>
    `package a\nfunc find(name string) {\n${find}\n}\nfunc drop(id string) {\n${drop}\n}\n`,
};

function edits(language: keyof typeof files, old: string, now: string, sibling: string): string[] {
  const read = (find: string) => readStatements(`a.${language}`, files[language](find, sibling)) ?? [];
  return overlookedEdits(read(old), read(now)).map(({ text }) => text);
}

test.each<[keyof typeof files, string, string, string, string]>([
  ["js", "all.get(name);", "all.get(name.trim());", "all.delete(id);", "id.trim()"],
  ["js", "all.get(name);", "const key = fold(name); all.get(key);", "all.has(id);", "fold(id)"],
  ["py", "self.all[name]", "name = self.fold(name); self.all[name]", "id in self.all", "self.fold(id)"],
  ["go", "g(all[name])", "g(all[strings.ToLower(name)])", "delete(all, id)", "strings.ToLower(id)"],
])("in %s, when `%s` becomes `%s`, the key of `%s` becomes `%s`", (language, old, now, sibling, key) => {
  expect(edits(language, old, now, sibling)).toEqual([key]);
});

test.each([
  ["is in another store", "all.get(name);", "all.get(fold(name));", "others.delete(id);"],
  ["has a clean key", "all.get(name);", "all.get(fold(name));", "id = fold(id); all.delete(id);"],
  ["goes by no parameter", "all.get(name);", "all.get(fold(name));", "all.delete(oldest);"],
  ["differed before the change", "all.get(fold(name));", "all.get(fold(name)); g();", "all.delete(id);"],
  ["differs from a new one", "g();", "all.get(fold(name));", "all.delete(id);"],
])("a lookup that %s was not overlooked", (_, old, now, sibling) => {
  expect(edits("js", old, now, sibling)).toEqual([]);
});
