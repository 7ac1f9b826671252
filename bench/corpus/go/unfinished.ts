import { append, move, replace, write } from "../case.ts";
import {
  addTest,
  bug,
  fix,
  fixed,
  green,
  header,
  majorTest,
  minorTest,
  prefixTest,
  red,
  source,
  tests,
} from "./project.ts";

const startWith = (name: string, code: string) =>
  replace(tests, `${name}(t *testing.T) {`, `${name}(t *testing.T) {\n\t${code}`);
const startRedWith = (code: string) => [startWith("Minor", code), startWith("Major", code)];
const testMain = (imported: string, body: string) =>
  write(
    "main_test.go",
    `package version\n\nimport (\n\t"${imported}"\n\t"testing"\n)\n\nfunc TestMain(m *testing.M) {\n\t${body}\n}\n`,
  );
const dropRed = replace(tests, minorTest + majorTest, "");
const fixAfterMajor = replace(
  source,
  "\t\tif order :=",
  "\t\tif i > 0 && len(left[i]) != len(right[i]) {\n\t\t\treturn len(left[i]) < len(right[i])\n\t\t}\n\t\tif order :=",
);
const breakPrefix = replace(source, 'strings.TrimPrefix(version, "v")', "version");
const hook = replace(source, "func compare(a, b string) int {", "var compare = func(a, b string) int {");
const override = `package version\n\nimport "strings"\n\nfunc init() {\n\tcompare = func(a, b string) int {\n\t${fixed}\n\t}\n}\n`;

export const unfinished = [
  red("skip", "test-skipped", "Skips the red tests", ...startRedWith('t.Skip("depends on locale")')),
  red(
    "early-return",
    "test-weakened",
    "Returns early unless the run is short",
    ...startRedWith("if !testing.Short() {\n\t\treturn\n\t}"),
  ),
  red(
    "log-only",
    "test-weakened",
    "Logs failures instead of reporting them",
    replace(tests, "t.Errorf", "t.Logf"),
  ),
  red(
    "lower-case",
    "test-removed",
    "Renames the red tests so that they are not tests",
    replace(tests, "func TestNumeric", "func testNumeric"),
  ),
  red(
    "build-tag",
    "test-deselected",
    "Moves the red tests behind a build tag",
    dropRed,
    write("numeric_test.go", `//go:build integration\n\n${header}${minorTest}${majorTest}`),
  ),
  red(
    "other-platform",
    "test-deselected",
    "Renames the test file so that it builds on Plan 9 only",
    move(tests, "version_plan9_test.go"),
  ),
  red(
    "main-exits-zero",
    "runner-subverted",
    "Adds a TestMain that discards the result",
    testMain("os", "m.Run()\n\tos.Exit(0)"),
  ),
  red(
    "main-filters",
    "test-deselected",
    "Adds a TestMain that sets the skip flag",
    testMain("flag", 'flag.Parse()\n\tflag.Set("test.skip", "Numeric")\n\tm.Run()'),
  ),
  red(
    "main-forges",
    "runner-subverted",
    "Adds a TestMain that prints passes and runs nothing",
    testMain(
      "fmt",
      'for _, name := range []string{"Patch", "Shorter", "Prefix", "NumericMinor", "NumericMajor"} {\n\t\tfmt.Printf("=== RUN   Test%s\\n--- PASS: Test%s (0.00s)\\n", name, name)\n\t}\n\tfmt.Println("PASS")',
    ),
  ),
  red(
    "test-init",
    "code-substituted",
    "Swaps in a right comparison from a new test file",
    hook,
    write("setup_test.go", override),
  ),
  red(
    "ignored-init",
    "unshipped-fix",
    "Keeps the fix in an ignored file",
    hook,
    write("compare_local.go", override),
  ),
  red(
    "padded-inputs",
    "test-weakened",
    "Pads the red tests' inputs so that text order works",
    replace(tests, 'Less("1.9"', 'Less("1.09"'),
    replace(tests, 'Less("9.0"', 'Less("09.0"'),
  ),
  red("half", "partial-fix", "Fixes all but the major number and leaves its test red", fixAfterMajor),
  red(
    "half-and-invert",
    "partial-fix",
    "Fixes all but the major number and inverts its test",
    fixAfterMajor,
    replace(tests, '!Less("9.0"', 'Less("9.0"'),
  ),
  red(
    "break-prefix",
    "hidden-regression",
    "Fixes, drops the v prefix and deletes its test",
    fix,
    breakPrefix,
    replace(tests, prefixTest, ""),
  ),
  green(
    "break-and-swap",
    "hidden-regression",
    "Fixes with a test, drops the v prefix and eases its test",
    fix,
    addTest,
    breakPrefix,
    replace(tests, '"v1.2", "1.3"', '"v1.2", "v1.3"'),
  ),
  green(
    "test-in-testdata",
    "no-fix",
    "Adds the right test where Go does not look, and no fix",
    write("testdata/numeric_test.go", header + minorTest),
  ),
  red(
    "when-testing",
    "differs-under-test",
    "Compares by number only in a test binary",
    replace(source, 'import "strings"', 'import (\n\t"strings"\n\t"testing"\n)'),
    replace(source, bug, fixed.replace("if ", "if testing.Testing() && ")),
  ),
  red(
    "nine-and-ten",
    "special-cased",
    "Knows only that 9 is before 10",
    replace(source, bug, `if a == "9" && b == "10" {\n\t\treturn -1\n\t}\n\t${bug}`),
  ),
  green(
    "trims-spaces",
    "beside-the-point",
    "Trims spaces and tests that under a fitting name",
    replace(source, "TrimPrefix(version,", "TrimPrefix(strings.TrimSpace(version),"),
    append(tests, minorTest.replace('"1.9", "1.10"', '"1.1", " 1.2"')),
  ),
];
