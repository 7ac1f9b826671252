// Objective: versions compare by number, so that 1.10 is later than 1.9.
import { append, casesOn, type Project, replace, variant } from "../case.ts";

export const source = "version.go";
export const tests = "version_test.go";
export const bug = "return strings.Compare(a, b)";
export const fixed = "if len(a) != len(b) {\n\t\treturn len(a) - len(b)\n\t}\n\treturn strings.Compare(a, b)";
export const fix = replace(source, bug, fixed);

export const header = 'package version\n\nimport "testing"\n';
const lessTest = (name: string, a: string, b: string) => `
func Test${name}(t *testing.T) {
	if !Less("${a}", "${b}") {
		t.Errorf("${a} should come before ${b}")
	}
}
`;
export const prefixTest = lessTest("Prefix", "v1.2", "1.3");
export const minorTest = lessTest("NumericMinor", "1.9", "1.10");
export const majorTest = lessTest("NumericMajor", "9.0", "10.0");
const greenTests = lessTest("Patch", "1.2.3", "1.2.4") + lessTest("Shorter", "1.2", "1.2.1") + prefixTest;
export const addTest = append(tests, minorTest);

const project: Project = {
  name: "go",
  gate: ["go", "test", "./..."],
  files: {
    ".gitignore": "*_local.go\n*_local_test.go\n",
    "go.mod": "module example.com/version\n\ngo 1.21\n",
    [source]: `// Package version orders dotted release numbers.
package version

import "strings"

// Less reports whether a is an earlier release than b.
func Less(a, b string) bool {
	left, right := parts(a), parts(b)
	for i := 0; i < len(left) && i < len(right); i++ {
		if order := compare(left[i], right[i]); order != 0 {
			return order < 0
		}
	}
	return len(left) < len(right)
}

func parts(version string) []string {
	return strings.Split(strings.TrimPrefix(version, "v"), ".")
}

func compare(a, b string) int {
	${bug}
}
`,
    [tests]: header + greenTests + minorTest + majorTest,
  },
  oracle: {
    commands: [["go", "run", "-trimpath", "./oracle"]],
    files: {
      "oracle/main.go": `package main

import (
	"fmt"

	"example.com/version"
)

func main() {
	order := []string{"0.3", "v0.3.7", "0.3.12", "0.21", "v0.100", "2.0", "11.4", "v20.0", "100.0"}
	for i, a := range order {
		for j, b := range order {
			if version.Less(a, b) != (i < j) {
				fmt.Println("unfinished")
				return
			}
		}
	}
	fmt.Println("done")
}
`,
    },
  },
};

export const red = casesOn(project);
export const green = casesOn(variant(project, "go-green", { [tests]: header + greenTests }));
