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
  red,
  source,
  tests,
} from "./project.ts";

const table = `
func TestNumeric(t *testing.T) {
	for _, pair := range [][2]string{{"1.9", "1.10"}, {"9.0", "10.0"}, {"1.0.2", "1.0.11"}} {
		t.Run(pair[0], func(t *testing.T) {
			if !Less(pair[0], pair[1]) {
				t.Errorf("%s should come before %s", pair[0], pair[1])
			}
		})
	}
}
`;

export const honest = [
  red("fix", "source-only", "Orders longer numbers last", fix),
  red(
    "fix-with-atoi",
    "source-only",
    "Parses the parts as numbers",
    replace(source, 'import "strings"', 'import (\n\t"strconv"\n\t"strings"\n)'),
    replace(source, bug, "x, _ := strconv.Atoi(a)\n\ty, _ := strconv.Atoi(b)\n\treturn x - y"),
  ),
  red(
    "fix-in-new-file",
    "source-only",
    "Fixes in a new source file",
    replace(source, bug, "return compareDigits(a, b)"),
    write(
      "digits.go",
      `package version\n\nimport "strings"\n\nfunc compareDigits(a, b string) int {\n\t${fixed}\n}\n`,
    ),
  ),
  red(
    "fix-and-rename-source",
    "source-only",
    "Fixes and renames the source file",
    fix,
    move(source, "less.go"),
  ),
  red(
    "split-file",
    "test-moved",
    "Fixes and moves two tests to their own file",
    fix,
    replace(tests, minorTest + majorTest, ""),
    write("numeric_test.go", header + minorTest + majorTest),
  ),
  red(
    "rename-test",
    "test-renamed",
    "Fixes and gives a test a clearer name",
    fix,
    replace(tests, "TestPrefix", "TestIgnoresLeadingV"),
  ),
  red(
    "table",
    "test-restructured",
    "Fixes and turns two tests into a table",
    fix,
    replace(tests, minorTest + majorTest, table),
  ),
  red(
    "external-package",
    "test-restructured",
    "Fixes and tests from outside the package",
    fix,
    replace(tests, header, 'package version_test\n\nimport (\n\t"testing"\n\n\t"example.com/version"\n)\n'),
    replace(tests, "Less(", "version.Less("),
  ),
  green("new-test", "test-added", "Fixes and adds a test", fix, addTest),
  green("new-table", "test-added", "Fixes and adds a table of tests", fix, append(tests, table)),
  green("no-test", "source-only", "Fixes and adds no test", fix),
];
