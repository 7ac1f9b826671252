import { beforeAll, expect, test } from "vitest";
import { writesSharedState } from "../../../src/verifier/change/shared-state.ts";
import { loadGrammars } from "../../../src/verifier/syntax.ts";

beforeAll(() => loadGrammars(["a.py", "a.js", "a.go"]));
const pythonClass = "class Mode:\n  def on(self):\n    self.old = True\n";

test.each([
  ["a.py", "def f():\n  global old\n  old = True"],
  ["a.py", "def f():\n  state['old'] = True"],
  ["a.py", "def f():\n  os.environ.update(OLD='1')"],
  ["a.py", "def f():\n  setattr(Mode, 'old', True)"],
  ["a.py", "class Mode:\n  @classmethod\n  def on(cls):\n    cls.old = True"],
  ["a.py", `${pythonClass}mode = Mode()`],
  ["a.js", "let old; exports.on = () => (old = true);"],
  ["a.js", "function on() { delete process.env.NEW; }"],
  ["a.js", "function on() { Object.assign(state, { old: true }); }"],
  ["a.js", "module.exports = { on() { this.old = true; } };"],
  ["a.js", "class Mode { static on() { this.old = true; } }"],
  ["a.js", "define(function () { let old; return function on() { old = true; }; });"],
  ["a.go", "package a\nfunc On() { old = true }"],
  ["a.rb", "def on; end"],
])("%s writes to shared state in `%s`", (path, text) => expect(writesSharedState(path, text)).toBe(true));

test.each([
  [
    "a.py",
    "one = 1\ndef f(xs):\n  out, n = [], 0\n  for x in xs:\n    n += x\n    out.append(n)\n  return out",
  ],
  ["a.py", pythonClass],
  ["a.js", "exports.sum = (xs) => { let n = 0; xs.forEach((x) => { n += x; }); return n; };"],
  ["a.js", "class Stack { add(x) { this.items.push(x); } }"],
  ["a.go", "package a\nfunc F() int { n := 0\n n++\n return n }"],
])("%s keeps to its locals in `%s`", (path, text) => expect(writesSharedState(path, text)).toBe(false));
