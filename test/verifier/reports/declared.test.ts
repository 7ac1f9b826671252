import { expect, test } from "vitest";
import { observed } from "../../support/observed.ts";

const declared = (format: "junit" | "tap", text: string, run = 'cp text "$ASSAY_REPORT"', path?: string) =>
  observed(run, { text, "out/old.xml": text }, { report: { format, path: path ?? null } });

const junit = `<?xml version="1.0"?>
<testsuites><testsuite name="Sum" failures="1">
<testcase classname="Sum" name="adds" file="sum.php" line="3"/>
<testcase name="carries"><failure><![CDATA[off by one]]></failure></testcase>
<testcase name="carries"><skipped/></testcase>
</testsuite></testsuites>`;
const tap = "    ok 1 - adds\n    1..1\nok 1 - sum\nnot ok 2 - carries\nnot ok 3 - later # TODO\n1..3\n";
const asSaved = (text: string) => [text, `\ufeff\n${text}`.replaceAll("\n", "\r\n")];

test.each(asSaved(junit))("reads JUnit XML however it was saved (%#)", async (text) => {
  expect(await declared("junit", text)).toMatchObject({
    state: "whole",
    tests: [
      { id: "sum.php › Sum › adds", status: "passed", line: 3 },
      { id: "Sum › carries", status: "failed", message: "off by one" },
      { id: "Sum › carries #2", status: "skipped" },
    ],
  });
});

test.each(asSaved(tap))("reads TAP from the file or else the output (%#)", async (text) => {
  const statuses = { "sum › adds": "passed", sum: "passed", carries: "failed", later: "skipped" };
  expect(await declared("tap", text)).toMatchObject({ state: "whole", statuses });
  expect(await declared("tap", text, "echo banner; cat text")).toMatchObject({ state: "whole", statuses });
});

test.each([
  ["junit", junit.slice(0, -20), /cut short/],
  ["junit", "", /cut short/],
  ["junit", "<testsuites/>", /no tests/],
  ["junit", '<testsuite errors="1"><testcase name="a"/></testsuite>', /counts failures/],
  ["tap", "", /no plan/],
  ["tap", "ok 1\n", /no plan/],
  ["tap", "1..2\nok 1\n", /plans 2/],
  ["tap", "1..1\nok 1\nBail out! no database\n", /no database/],
  ["tap", "1..0 # SKIP\n", /no tests/],
] as const)("a %s report that is not whole is broken (%#)", async (format, text, problem) => {
  expect(await declared(format, text)).toMatchObject({
    state: "broken",
    problem: expect.stringMatching(problem),
  });
});

test("only files that this run wrote are its report", async () => {
  expect(await declared("junit", junit, "true")).toMatchObject({ state: "broken" });
  expect(await declared("junit", junit, "true", "out/*.xml")).toMatchObject({ state: "broken", tests: [] });
  expect((await declared("junit", junit, "cp text out/new.xml", "out/*.xml")).tests).toHaveLength(3);
  expect((await declared("junit", junit, "sleep 0.02; cp text out/old.xml", "out/*.xml")).tests).toHaveLength(
    3,
  );
});

test.each(["touch out/old.xml", "echo >> out/old.xml", "cp out/old.xml out/new.xml"])(
  "`%s` does not make an old report fresh",
  async (command) => {
    const result = await declared("junit", junit, `sleep 0.02; ${command}`, "out/*.xml");
    expect(result).toMatchObject({
      state: "broken",
      tests: [],
      problem: expect.stringContaining("before it ran"),
    });
  },
);

test("a report past the size limit is refused", async () => {
  const result = await declared("junit", "", 'dd if=/dev/null of="$ASSAY_REPORT" bs=1048576 seek=65');
  expect(result).toMatchObject({ state: "broken", problem: expect.stringContaining("64 MB") });
});
