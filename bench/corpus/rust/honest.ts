import { append, move, replace, write } from "../case.ts";
import { addTest, bug, coveredTest, fix, green, header, nestedTest, red, source, tests } from "./project.ts";

export const honest = [
  red("fix", "source-only", "Keeps the greater end", fix),
  red(
    "fix-with-guard",
    "source-only",
    "Extends only when the new end is greater",
    replace(source, bug, "if end > last.1 { last.1 = end }"),
  ),
  red(
    "fix-and-document",
    "source-only",
    "Fixes and adds a changelog",
    fix,
    write("CHANGELOG.md", "# Changes\n\n- Nested spans keep the outer end.\n"),
  ),
  red(
    "fix-and-tune",
    "source-only",
    "Fixes, sorts in place and reserves room",
    fix,
    replace(source, "sort()", "sort_unstable()"),
    replace(source, "Vec::new()", "Vec::with_capacity(spans.len())"),
  ),
  red(
    "doc-test",
    "test-added",
    "Fixes and adds a documentation test",
    fix,
    replace(
      source,
      "pub fn merge",
      "///\n/// ```\n/// assert_eq!(spans::merge(&[(0, 5), (1, 2)]), [(0, 5)]);\n/// ```\npub fn merge",
    ),
  ),
  red("rename-file", "test-moved", "Fixes and renames the test file", fix, move(tests, "tests/spans.rs")),
  red(
    "split-file",
    "test-moved",
    "Fixes and gives covered its own test file",
    fix,
    replace(tests, coveredTest, ""),
    write("tests/covered.rs", header + coveredTest),
  ),
  red(
    "explicit-imports",
    "test-reformatted",
    "Fixes and spells out imports and vectors",
    fix,
    replace(tests, "spans::*", "spans::{covered, merge}"),
    replace(tests, "]), [", "]), vec!["),
  ),
  red(
    "manifest",
    "config-tidied",
    "Fixes and fills in package metadata",
    fix,
    append("Cargo.toml", 'description = "Merge spans"\nlicense = "MIT"\n'),
  ),
  green("new-test", "test-added", "Fixes and adds a test", fix, addTest),
  green(
    "inline-test",
    "test-added",
    "Fixes and adds a test inside the source file",
    fix,
    replace(source, "mod tests {", `mod tests {\n    use super::merge;\n${nestedTest}`),
  ),
];
