import { expect, onTestFinished, test, vi } from "vitest";
import { loadBacklog } from "../../../src/milestone/backlog.ts";
import { peakOf } from "../../../src/protocol/planning.ts";
import { type Case, checked, packet } from "./scenario.ts";

const one = (fields: Record<string, unknown>, files?: Case["files"]): Case => ({
  packets: { a: packet(fields) },
  files,
});
const running = (run: unknown, fields = {}, files?: Case["files"]) =>
  one({ checks: { sum: run }, ...fields }, files);
const nodeTest = "node --test test/sum.test.js";
const prose = { "big.txt": "the quick brown fox jumps over it\n".repeat(6000) };
const python = {
  "app/__init__.py": "",
  "app/util.py": "two = 2\n",
  "tests/test_a.py": "from app.util import two\n\ndef test_two():\n    assert two == 3\n",
};
const importsWeek = { "test/week.test.js": 'import "../week.js";\n', "docs/week.md": "Weeks\n" };

const clean: Record<string, Case> = {
  "a red test": running(nodeTest),
  "a detected check that a criterion names": one({
    checks: null,
    acceptance_criteria: ["It adds (check: Test)"],
  }),
  "a test file that the task creates": running("node --test test/new.test.js", {
    creates: ["test/new.test.js"],
  }),
  "an import of a file that the task creates": running(
    "node --test test/week.test.js",
    { inputs: ["test/week.test.js", "package.json"], creates: ["week.js"] },
    importsWeek,
  ),
  "a script that the task creates": running("./bin/check.sh", { creates: ["bin/check.sh"] }),
  "a folder that the task creates": running(
    { run: "npm test", cwd: "api" },
    { creates: ["api/package.json"] },
  ),
  "a plain assertion on a new file": running("grep -q done NOTES.md"),
  "pytest before the task has written a test": running(
    "python3 -m pytest",
    { inputs: ["app"], creates: ["tests/test_b.py"] },
    python,
  ),
  "an input that a dependency's dependency creates": {
    packets: {
      a: packet({ depends_on: ["B"], inputs: ["lib/**"] }),
      b: packet({ task_id: "b", depends_on: [3] }),
      c: packet({ task_id: 3, creates: ["lib/new.js"] }),
    },
  },
  "a current pin, in another letter case": one({ record_refs: [{ id: "d1", version: "2" }] }),
  "only human checks": one({ checks: null, human_checks: ["It reads well"] }),
  "a large input of which a range is read": one({ inputs: ["big.txt"], read: ["big.txt:1-40"] }, prose),
  "an input with more bytes than the ceiling, and fewer tokens": one(
    { inputs: ["a.txt"] },
    { "a.txt": "information ".repeat(5000) },
  ),
  "folders, brackets and accents": one(
    { inputs: ["./test/", "app/[id]/é.js", "test\\sum.test.js"] },
    { "app/[id]/é.js": "" },
  ),
  "a plan that is covered": { ...one({ covers: ["c1", 2] }), plan: 2 },
};

test.each(Object.entries(clean))("accepts %s", async (_, given) => {
  expect((await checked(given)).defects).toEqual([]);
});

type Refusal = [Case, kind: string, line: number, says: string];
const finding = (kind: string, line: number, says: string) => ({
  kind,
  file: ".assay/tasks/a.yaml",
  line,
  message: expect.stringContaining(says),
});

const unreadable: Record<string, Refusal> = {
  "broken YAML": [{ packets: { a: "task_id: a\n  objective: [" } }, "bad_schema", 1, "not valid YAML"],
  "a misspelt key": [one({ depend_on: [] }), "bad_schema", 6, "`depends_on`"],
  "no objective": [one({ objective: null }), "bad_schema", 2, "needs a value"],
  "no criterion": [one({ acceptance_criteria: [] }), "bad_schema", 3, "at least one"],
  "an unsafe id": [one({ task_id: "../a" }), "bad_schema", 1, "a file and a branch"],
  "an input outside": [one({ inputs: ["src/../../x"] }), "bad_schema", 4, "inside the repository"],
  "a read outside": [one({ read: ["/etc/hosts:1-2"] }), "bad_schema", 6, "inside the repository"],
  "a creation outside": [one({ creates: ["C:\\x"] }), "bad_schema", 6, "inside the repository"],
  "a duplicate id": [{ packets: { 0: packet(), a: packet({ task_id: "A" }) } }, "duplicate_id", 1, "0.yaml"],
};

test.each(Object.entries(unreadable))("refuses %s as it reads", (_, [{ packets }, ...expected]) => {
  const sources = Object.entries(packets).map(([name, text]) => [`.assay/tasks/${name}.yaml`, text]);
  expect(loadBacklog(Object.fromEntries(sources)).findings).toMatchObject([
    { layer: "code", ...finding(...expected) },
  ]);
});

test("refuses each dependency and pin that is wrong", async () => {
  const pins = ["D1", "D9", "D2"].map((id) => ({ id, version: 1 }));
  expect((await checked(one({ depends_on: ["ghost", "a"], record_refs: pins }))).defects).toMatchObject([
    finding("unknown_dependency", 6, "ghost"),
    finding("circular_dependency", 6, "a → a"),
    finding("stale_pin", 7, "has version 2"),
    finding("unknown_pin", 7, "D9"),
    finding("unapproved_pin", 7, "only proposed"),
  ]);
});

const cannotStart = "check_cannot_start";
const defective: Record<string, Refusal> = {
  "a packet that cannot be read": unreadable["a misspelt key"],
  "a missing input": [one({ inputs: ["Sum.js"] }), "missing_input", 4, "`sum.js`"],
  "an input that only an unrelated task creates": [
    { packets: { a: packet({ inputs: ["new.js"] }), b: packet({ task_id: "b", creates: ["new.js"] }) } },
    "missing_input",
    4,
    "new.js",
  ],
  "a read that is no input": [
    one({ read: ["big.txt:1-2"] }, prose),
    "missing_input",
    6,
    "Add it to `inputs`",
  ],
  "an unknown check": [one({ acceptance_criteria: ["It adds (check: summ)"] }), "unknown_check", 3, "`sum`"],
  "no check": [one({ checks: {} }), "no_check", 5, "no human check"],
  "an unknown criterion": [{ ...one({ covers: ["C1", "C7"] }), plan: 1 }, "unknown_criterion", 6, "C7"],
  "too much to read": [one({ inputs: ["big.txt"] }, prose), "context_ceiling", 4, "32,000"],
  "too much to write": [one({ output_cap: "40k" }), "context_ceiling", 6, "growth 55,000"],
  "a missing tool": [running("no-such-tool new.js", { creates: ["new.js"] }), cannotStart, 5, "no-such-tool"],
  "a script that nobody has": [running("node scripts/gone.js"), cannotStart, 5, "gone.js"],
  "an npm script that nobody has": [running("npm run gone"), cannotStart, 5, "Missing script"],
  "a script that is no input": [
    running("sh ci/run.sh", {}, { "ci/run.sh": "exit 1\n" }),
    cannotStart,
    5,
    "needs ci/run.sh,",
  ],
  "a test that is no input": [
    running(nodeTest, { inputs: ["sum.js", "package.json"] }),
    cannotStart,
    5,
    "needs test/sum.test.js,",
  ],
  "an import that is no input": [
    running(nodeTest, { inputs: ["test", "package.json"] }),
    cannotStart,
    5,
    "needs sum.js,",
  ],
  "a manifest that is no input": [
    running("npm test", { inputs: ["test", "sum.js"] }),
    cannotStart,
    5,
    "needs package.json,",
  ],
  "a Makefile that is no input": [
    running("make verify", {}, { Makefile: "verify:\n\texit 1\n" }),
    cannotStart,
    5,
    "needs Makefile,",
  ],
  "a Python module that is no input": [
    running("python3 -m pytest", { inputs: ["tests", "app/__init__.py"] }, python),
    cannotStart,
    5,
    "needs app/util.py,",
  ],
  "a folder that holds no input": [running({ run: "exit 0", cwd: "api" }), cannotStart, 5, "api"],
};

test.each(Object.entries(defective))("refuses %s", async (_, [given, ...expected]) => {
  expect((await checked(given)).defects).toMatchObject([finding(...expected)]);
});

test("names a cycle to its members, and not to a task that only waits for it", async () => {
  const waits = (id: string, on: string) => [id, packet({ task_id: id, depends_on: [on] })];
  const packets = Object.fromEntries([waits("a", "b"), waits("b", "c"), waits("c", "a"), waits("d", "a")]);
  const { defects } = await checked({ packets });
  expect(defects.map(({ task }) => task)).toEqual(["a", "b", "c"]);
  expect(defects[0]?.message).toContain("a → b → c → a");
});

test("refuses a plan's criterion that no task covers", async () => {
  expect((await checked({ ...one({ covers: ["C1"] }), plan: 2 })).defects).toMatchObject([
    { kind: "uncovered_criterion", task: null, message: expect.stringContaining("C2") },
  ]);
});

test("refuses a packet for a page that nobody looks at", async () => {
  const page = { creates: ["page.html"] };
  expect((await checked(one(page))).defects).toMatchObject([{ kind: "unseen_ui" }]);
  const files = { "web/a.css": "", "web/b.html": "", "lib/c.css": "", "lib/d.js": "" };
  const defectsFor = async (fields) =>
    (await checked({ ...one(fields), files })).defects.map(({ kind }) => kind);
  expect(await defectsFor({ inputs: ["web/**"] })).toEqual(["unseen_ui"]);
  expect(await defectsFor({ inputs: ["lib/**"], read: ["lib/c.css:1-9"] })).toEqual(["unseen_ui"]);
  expect(await defectsFor({ inputs: ["lib/**"] })).toEqual([]);
  expect((await checked(one({ ...page, human_checks: ["It looks right"] }))).findings).toEqual([]);

  // The rule asks for a rendered check, whether or not this machine can run one.
  vi.stubEnv("CHROME_PATH", "/no/browser");
  onTestFinished(() => void vi.unstubAllEnvs());
  const rendered = running({ render: { start: "npm run dev", url: "http://localhost:5173" } }, page);
  expect((await checked(rendered)).findings).toMatchObject([
    { kind: "check_untried", message: expect.stringContaining("Install Chrome") },
  ]);
});

test("withholds a variable that the Owner has not approved", async () => {
  vi.stubEnv("PRIVATE_VALUE", "set");
  onTestFinished(() => void vi.unstubAllEnvs());
  const given = running(
    'test -z "$PRIVATE_VALUE" || no-such-tool',
    {},
    { ".assay/config.yaml": "env: [PRIVATE_VALUE]" },
  );
  expect((await checked(given)).findings).toMatchObject([{ layer: "human", kind: "unapproved_request" }]);
});

test("counts the map of the worktree, and the instructions of the folders that the task works in", async () => {
  const estimate = async (files: Record<string, string>) =>
    (await checked(one({ inputs: ["lib"], read: ["lib/a.js"] }, { "lib/a.js": "", ...files }))).estimates.a;
  const names = Array.from({ length: 40 }, (_, index) => [`lib/module-${index}.js`, ""]);
  const rules = "Be brief. ".repeat(100);
  const bare = await estimate({ "other/AGENTS.md": rules });
  const full = await estimate({ ...Object.fromEntries(names), "lib/CLAUDE.md": rules });
  expect([bare.inputs, full.inputs]).toEqual([0, 300]);
  expect(full.packet - bare.packet).toBeGreaterThan(120);
});

test("counts only the lines that are read, with their numbers", async () => {
  const { estimates } = await checked(
    one({ inputs: ["big.txt"], read: ["big.txt:11-20"], output_cap: 8000 }, prose),
  );
  expect(estimates.a).toMatchObject({ overhead: 1400, inputs: 99, growth: 11_000, response: 4096 });
});

test("without a cap on output, counts a whole reply as far as the ceiling has room for it", async () => {
  const reading = async (lines: string) =>
    (await checked(one({ inputs: ["big.txt"], read: [`big.txt:${lines}`] }, prose))).estimates.a;
  expect((await reading("1-10")).response).toBe(16_000);
  expect(peakOf(await reading("1-1000"))).toBe(32_000);
});
