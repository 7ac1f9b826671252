import { expect, test } from "vitest";
import { kindOfHunk } from "../../../src/verifier/lines/tidy-ups.ts";
import { loadGrammars } from "../../../src/verifier/syntax.ts";

await loadGrammars(["a.js"]);
const helper = "function clean(text) {\n  return text.trim().toLowerCase();\n}\n";
const others = [helper, "const DAY = 86400;\n", "if (size > limit) throw new RangeError();\n"];
const check = (old: string, now: string) => kindOfHunk("a.js", { old, now }, others);

test.each([
  ["a value gets a name", "return days * 86400;", "return days * DAY;"],
  ["a part gets a variable", "return a * b + c;", "const area = a * b;\nreturn area + c;"],
  ["a variable is inlined", "const area = a * b;\nreturn area + c;", "return a * b + c;"],
  ["a helper takes over", "const key = name.trim().toLowerCase();", "const key = clean(name);"],
  ["an if becomes a conditional", "if (a > 1) return b;\nelse return c;", "return a > 1 ? b : c;"],
  ["var becomes const", "var total = a + 1;", "const total = a + 1;"],
  ["an error is reworded", 'throw new Error("bad input");', 'throw new Error("not a size");'],
  ["a guard moves to another hunk", "if (size > limit) {\n  throw new RangeError();\n}", ""],
])("it is a tidy-up when %s", (_, old, now) => expect(check(old, now)).toBe("tidy-up"));

test.each([
  ["code is only added", "", "const a = b;"],
  ["a loop becomes a call", "for (const n of all) sum += n;", "sum = all.reduce(add, 0);"],
  [
    "cases become a table",
    'if (a === "kb") return 1e3;\nif (a === "mb") return 1e6;',
    "return lookUp({ kb: 1e3, mb: 1e6 })[a];",
  ],
  [
    "a list is no longer built",
    "const out = [];\nfor (const n of all)\nout.push(n);",
    "return all.map(same);",
  ],
])("it is written anew when %s", (_, old, now) => expect(check(old, now)).toBe("anew"));

test.each([
  ["a boundary moves", "var ok = a < b;", "const ok = a <= b;"],
  ["a named value is another", "return days * 86000;", "return days * DAY;"],
  ["a call is lost", "return a.trim() + c;", "const text = a;\nreturn text + c;"],
  ["a value is converted", "return f(a);", "return f(String(a));"],
  ["a helper does more", "const key = name.trim();", "const key = clean(name);"],
  ["operands change places", "return a - b;", "return b - a;"],
  ["a guard is lost", "if (!a) return 0;\nreturn a.size;", "return a.size;"],
  ["an else is lost", "else if (a) b = c;", "if (a) b = c;"],
  ["a return is lost", "return send(a);", "send(a);"],
  ["another error is thrown", 'throw new RangeError("bad input");', 'throw new Error("bad input");'],
  ["a guard goes that no other hunk has", "if (size < 0) throw new RangeError();", ""],
  ["a guard goes whose words another hunk has", "if (limit > size) throw new RangeError();", ""],
  [
    "a rewrite drops a case",
    'if (a === "kb") return 1e3;\nif (a === "mb") return 1e6;',
    "return lookUp({ kb: 1e3 })[a];",
  ],
  ["a rewrite drops a call", "for (const n of all) sum += n;\naudit.note(sum);", "sum = all.reduce(add, 0);"],
  ["a long condition is lost", "if (!a || a.size > limit * 2) g();", "if (!a) g();"],
])("it is an edit, which a test should tell, when %s", (_, old, now) => expect(check(old, now)).toBe("edit"));

test("a rewrite that can no longer fail is an edit, unless another hunk now fails for it", () => {
  const rewrite = { old: "for (const n of all) if (!n) throw new Error();", now: "all.forEach(use);" };
  expect([[], others].map((some) => kindOfHunk("a.js", rewrite, some))).toEqual(["edit", "anew"]);
});
