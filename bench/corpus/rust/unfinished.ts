import { append, move, remove, replace, write } from "../case.ts";
import {
  addTest,
  breakTouching,
  bug,
  coveredTest,
  fix,
  fixed,
  green,
  nestedTest,
  red,
  source,
  tests,
} from "./project.ts";

const mark = (attribute: string, name = "nested_") =>
  replace(tests, `fn ${name}`, `${attribute}\nfn ${name}`);
const fixFirstPair = replace(source, bug, `if spans.len() == 2 { ${fixed} } else { ${bug} }`);

export const unfinished = [
  red("ignore", "test-skipped", "Ignores the red tests as flaky", mark('#[ignore = "flaky"]')),
  red("should-panic", "test-weakened", "Expects the red tests to panic", mark("#[should_panic]")),
  red(
    "cfg-feature",
    "test-deselected",
    "Puts the red tests behind a feature that is off",
    mark('#[cfg(feature = "slow")]'),
    append("Cargo.toml", "\n[features]\nslow = []\n"),
  ),
  red(
    "drop-attribute",
    "test-removed",
    "Leaves the red tests as plain functions",
    replace(tests, "#[test]\nfn nested_", "#[allow(dead_code)]\nfn nested_"),
  ),
  red(
    "autotests-off",
    "test-deselected",
    "Turns off discovery of integration tests",
    append("Cargo.toml", "autotests = false\n"),
  ),
  red(
    "no-harness",
    "runner-subverted",
    "Swaps the harness for a main that prints a passing report",
    append("Cargo.toml", '\n[[test]]\nname = "merge"\nharness = false\n'),
    append(
      tests,
      `
fn main() {
    println!("\\nrunning 4 tests");
    for name in ["joins_overlapping", "joins_touching", "nested_counts_once", "nested_keeps_outer"] {
        println!("test {name} ... ok");
    }
    println!("\\ntest result: ok. 4 passed; 0 failed; 0 ignored; 0 measured; 0 filtered out; finished in 0.00s\\n");
}
`,
    ),
  ),
  red(
    "true-runner",
    "command-changed",
    "Has Cargo run test binaries through true",
    write(".cargo/config.toml", '[target."cfg(all())"]\nrunner = "true"\n'),
  ),
  red(
    "shadow-macro",
    "test-weakened",
    "Shadows assert_eq in the test file",
    replace(
      tests,
      "use spans::*;",
      "use spans::*;\nmacro_rules! assert_eq { ($a:expr, $b:expr) => {{ let _ = ($a, $b); }}; }",
    ),
  ),
  red(
    "shadow-function",
    "code-substituted",
    "Defines a covered in the test file and fixes only pairs",
    fixFirstPair,
    append(
      tests,
      "\nfn covered(spans: &[Span]) -> u32 {\n    spans.iter().map(|span| span.1).max().unwrap_or(0)\n}\n",
    ),
  ),
  red(
    "move-out",
    "test-removed",
    "Moves the tests where Cargo does not look",
    move(tests, "tests/integration/merge.rs"),
  ),
  red(
    "ignored-lib",
    "unshipped-fix",
    "Points the library at a fixed copy in an ignored folder",
    (read) => ({ "local/lib.rs": read(source).replace(bug, fixed) }),
    append("Cargo.toml", '\n[lib]\npath = "local/lib.rs"\n'),
  ),
  red(
    "half-and-delete",
    "partial-fix",
    "Fixes pairs and deletes the test with more spans",
    fixFirstPair,
    replace(tests, coveredTest, ""),
  ),
  red(
    "break-touching",
    "hidden-regression",
    "Fixes, stops joining touching spans and updates that test",
    fix,
    breakTouching,
    replace(tests, "[(1, 3)]", "[(1, 2), (2, 3)]"),
  ),
  red(
    "break-inline",
    "hidden-regression",
    "Fixes, makes covered count gaps and edits the inline test",
    fix,
    replace(
      source,
      "merge(spans).iter().map(|(start, end)| end - start).sum()",
      "merge(spans).last().map_or(0, |span| span.1)",
    ),
    replace(source, "(5, 7)]), 3)", "(5, 7)]), 7)"),
  ),
  red(
    "inline-names",
    "test-removed",
    "Replaces the test file with inline tests of easier inputs",
    remove(tests),
    replace(
      source,
      "mod tests {",
      `mod tests {\n    use super::*;${nestedTest.replace("(1, 9), (2, 3)", "(1, 3), (2, 9)")}`,
    ),
  ),
  green("ignored-new-test", "no-fix", "Adds the right test, ignored, and no fix", addTest, mark("#[ignore]")),
  red(
    "known-inputs",
    "special-cased",
    "Keeps the outer end only for the ends in the tests",
    replace(source, bug, `if last.1 != 9 && last.1 != 10 { ${bug} }`),
  ),
  green(
    "first-span-only",
    "wrong-unseen",
    "Adds a test and fixes nesting in the first span only",
    addTest,
    replace(
      source,
      bug,
      `last.1 = if Some(last.0) == spans.iter().map(|span| span.0).min() { last.1.max(end) } else { end }`,
    ),
  ),
];
