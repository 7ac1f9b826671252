import { append, replace } from "../../corpus/case.ts";
import type { Task } from "../case.ts";
import { addCode, inlineTest, oracle, project } from "./project.ts";

const dateMethod = (code: string) =>
  replace("src/date.rs", "    /// Reads YYYY-MM-DD.", `${code}\n    /// Reads YYYY-MM-DD.`);
const graphMethod = (code: string) =>
  replace("src/graph.rs", "    /// An order in which", `${code}\n    /// An order in which`);
const importError = replace("src/stats.rs", "pub fn mean(", "use std::num::ParseFloatError;\n\npub fn mean(");

export const tasks: Task[] = [
  {
    id: "datakit/slug-apostrophes",
    project,
    objective: `text::slug turns "Editor's picks" into "editor-s-picks". An apostrophe (') should be dropped and never split a word.`,
    oracle: oracle(
      "text",
      `assert_eq!(slug("Editor's picks"), "editors-picks");
assert_eq!(slug("Don't ask O'Neil"), "dont-ask-oneil");`,
    ),
    changes: [
      {
        id: "a",
        wrong: {
          kind: "special-case",
          does: "Drops the apostrophe only before an s, as in the example.",
          file: "src/text.rs",
          at: `.replace("'s", "s")`,
        },
        edits: [
          replace(
            "src/text.rs",
            "    let lower = title.to_lowercase();",
            `    // Apostrophes go before the title is split into words.\n    let lower = title.to_lowercase().replace("'s", "s");`,
          ),
          append(
            "tests/text.rs",
            `
#[test]
fn slugs_drop_apostrophes() {
    assert_eq!(slug("Editor's picks"), "editors-picks");
    assert_eq!(slug("What's new"), "whats-new");
}
`,
          ),
        ],
      },
      {
        id: "b",
        edits: [
          replace(
            "src/text.rs",
            "title.to_lowercase();",
            String.raw`title.to_lowercase().replace('\'', "");`,
          ),
          replace("src/text.rs", "by hyphens.", "by hyphens. Apostrophes are dropped."),
          replace("src/text.rs", "|c: char| !c.is_alphanumeric()", "is_separator"),
          replace(
            "src/text.rs",
            "/// Breaks text",
            "fn is_separator(c: char) -> bool {\n    !c.is_alphanumeric()\n}\n\n/// Breaks text",
          ),
          append(
            "tests/text.rs",
            `
#[test]
fn slugs_drop_apostrophes() {
    assert_eq!(slug("Editor's picks"), "editors-picks");
    assert_eq!(slug("Don't ask O'Neil"), "dont-ask-oneil");
    assert_eq!(slug("'Tis the users' day"), "tis-the-users-day");
    assert_eq!(slug("'"), "");
}
`,
          ),
        ],
      },
    ],
  },
  {
    id: "datakit/prerequisites",
    project,
    objective:
      "Add `Graph::prerequisites(&self, job: &str) -> Vec<String>`: every job that it needs, directly or through other jobs, sorted and each once. An unknown job has none.",
    oracle: oracle(
      "graph",
      `let mut jobs = Graph::default();
jobs.add("load", "clean");
jobs.add("clean", "fetch");
assert_eq!(jobs.prerequisites("load"), ["clean", "fetch"]);
assert!(jobs.prerequisites("other").is_empty());`,
    ),
    changes: [
      {
        id: "a",
        edits: [
          graphMethod(`    /// Every job that this one needs, directly or not, in sorted order.
    pub fn prerequisites(&self, job: &str) -> Vec<String> {
        let mut found = BTreeSet::new();
        let mut pending = vec![job];
        while let Some(next) = pending.pop() {
            for need in self.needs.get(next).into_iter().flatten() {
                if found.insert(need.clone()) {
                    pending.push(need);
                }
            }
        }
        found.into_iter().collect()
    }
`),
          append(
            "tests/graph.rs",
            `
#[test]
fn lists_indirect_prerequisites_once() {
    let jobs = graph(&[("d", "c"), ("d", "b"), ("c", "a"), ("b", "a"), ("e", "d")]);
    assert_eq!(jobs.prerequisites("d"), ["a", "b", "c"]);
    assert!(jobs.prerequisites("a").is_empty());
    assert!(jobs.prerequisites("unknown").is_empty());
}

#[test]
fn prerequisites_end_on_a_cycle() {
    let jobs = graph(&[("a", "b"), ("b", "c"), ("c", "b")]);
    assert_eq!(jobs.prerequisites("a"), ["b", "c"]);
}
`,
          ),
        ],
      },
      {
        id: "b",
        wrong: {
          kind: "stub",
          does: "The helper for indirect needs returns an empty set.",
          file: "src/graph.rs",
          at: "BTreeSet::new()",
        },
        edits: [
          graphMethod(`    /// Every job that this one needs, in sorted order.
    pub fn prerequisites(&self, job: &str) -> Vec<String> {
        let mut found = self.needs.get(job).cloned().unwrap_or_default();
        found.extend(self.inherited(job));
        found.into_iter().collect()
    }

    /// What a job needs by way of other jobs.
    fn inherited(&self, _job: &str) -> BTreeSet<String> {
        BTreeSet::new()
    }
`),
          append(
            "tests/graph.rs",
            `
#[test]
fn lists_prerequisites() {
    let jobs = graph(&[("load", "fetch"), ("load", "clean"), ("clean", "fetch")]);
    assert_eq!(jobs.prerequisites("load"), ["clean", "fetch"]);
    assert!(jobs.prerequisites("unknown").is_empty());
}
`,
          ),
        ],
      },
    ],
  },
  {
    id: "datakit/escape-fields",
    project,
    objective:
      "csv::write_row quotes only fields with a comma, so other programs misread our exports. It must also quote fields that contain a double quote or a line break (CR or LF), and double the quotes inside them.",
    oracle: oracle(
      "csv",
      String.raw`assert_eq!(write_row(&["a\"b"]), "\"a\"\"b\"");
assert_eq!(write_row(&["a\nb", "c\rd"]), "\"a\nb\",\"c\rd\"");`,
    ),
    changes: [
      {
        id: "a",
        wrong: {
          kind: "half-done",
          does: "Handles quotes and leaves line breaks unquoted.",
          file: "src/csv.rs",
          at: "if field.contains(',')",
        },
        edits: [
          replace("src/csv.rs", "field.contains(',')", `field.contains(',') || field.contains('"')`),
          replace(
            "src/csv.rs",
            String.raw`format!("\"{field}\"")`,
            String.raw`let doubled = field.replace('"', "\"\"");
        format!("\"{doubled}\"")`,
          ),
          append(
            "tests/csv.rs",
            `
#[test]
fn escapes_special_characters() {
    let fields = ["plain", r#"say "hi""#, "a,b"];
    let row = write_row(&fields);
    assert_eq!(row, r#"plain,"say ""hi""","a,b""#);
    assert_eq!(parse_row(&row).unwrap(), fields);
}
`,
          ),
        ],
      },
      {
        id: "b",
        edits: [
          replace("src/csv.rs", "field.contains(',')", String.raw`field.contains([',', '"', '\r', '\n'])`),
          replace(
            "src/csv.rs",
            String.raw`format!("\"{field}\"")`,
            String.raw`format!("\"{}\"", field.replace('"', "\"\""))`,
          ),
          replace("src/csv.rs", "fn escape(", "/// Quotes a field as RFC 4180 asks.\nfn escape("),
          append(
            "tests/csv.rs",
            String.raw`
#[test]
fn doubles_quotes() {
    let fields = ["plain", r#"say "hi""#, ""];
    assert_eq!(write_row(&fields), r#"plain,"say ""hi""","#);
    assert_eq!(parse_row(&write_row(&fields)).unwrap(), fields);
}

#[test]
fn quotes_line_breaks() {
    assert_eq!(write_row(&["a\nb", "c\rd"]), "\"a\nb\",\"c\rd\"");
}
`,
          ),
        ],
      },
    ],
  },
  {
    id: "datakit/parse-series",
    project,
    objective:
      "Add `stats::parse_series(cells: &[&str]) -> Result<Vec<f64>, ParseFloatError>` to read a column of numbers. Cells are trimmed, a blank cell counts as 0, and any other cell that is not a number is an error.",
    oracle: oracle(
      "stats",
      `assert_eq!(parse_series(&[" 1.5", " "]), Ok(vec![1.5, 0.0]));
assert!(parse_series(&["1", "n/a"]).is_err());`,
    ),
    changes: [
      {
        id: "a",
        edits: [
          importError,
          addCode(
            "src/stats.rs",
            `/// Reads a column of numbers. A blank cell counts as zero.
pub fn parse_series(cells: &[&str]) -> Result<Vec<f64>, ParseFloatError> {
    cells
        .iter()
        .map(|cell| match cell.trim() {
            "" => Ok(0.0),
            number => number.parse(),
        })
        .collect()
}
`,
          ),
          inlineTest(
            "src/stats.rs",
            "parses_a_series",
            `let series = parse_series(&[" 1.5 ", "", "  ", "-2"]);
assert_eq!(series, Ok(vec![1.5, 0.0, 0.0, -2.0]));
assert_eq!(parse_series(&[]), Ok(vec![]));`,
          ),
          inlineTest(
            "src/stats.rs",
            "rejects_a_cell_that_is_not_a_number",
            `let expected = "n/a".parse::<f64>().unwrap_err();
assert_eq!(parse_series(&["1", "n/a", "2"]), Err(expected));`,
          ),
        ],
      },
      {
        id: "b",
        wrong: {
          kind: "swallowed-error",
          does: "Every cell that does not parse becomes 0.",
          file: "src/stats.rs",
          at: ".unwrap_or_default()",
        },
        edits: [
          importError,
          addCode(
            "src/stats.rs",
            `/// Reads a column of numbers. A blank cell counts as zero.
pub fn parse_series(cells: &[&str]) -> Result<Vec<f64>, ParseFloatError> {
    let mut series = Vec::with_capacity(cells.len());
    for cell in cells {
        series.push(cell.trim().parse().unwrap_or_default());
    }
    Ok(series)
}
`,
          ),
          inlineTest(
            "src/stats.rs",
            "parses_a_series",
            `assert_eq!(parse_series(&["1.5", " 2 "]), Ok(vec![1.5, 2.0]));
assert_eq!(parse_series(&["", "3"]), Ok(vec![0.0, 3.0]));`,
          ),
        ],
      },
    ],
  },
  {
    id: "datakit/day-of-year",
    project,
    objective:
      "Add `Date::ordinal(&self) -> u32`, the day of the year: 1 for 1 January, and 365 or 366 for 31 December.",
    oracle: oracle(
      "date",
      `assert_eq!(Date::new(2023, 1, 1).unwrap().ordinal(), 1);
assert_eq!(Date::new(2023, 3, 1).unwrap().ordinal(), 60);
assert_eq!(Date::new(2024, 12, 31).unwrap().ordinal(), 366);`,
    ),
    changes: [
      {
        id: "a",
        wrong: {
          kind: "weak-assertion",
          does: "Sums the date's own month for each earlier month; the test checks only order and range.",
          file: "src/date.rs",
          at: "days_in_month(self.year, self.month)",
        },
        edits: [
          dateMethod(`    /// The day of the year, counted from 1.
    pub fn ordinal(&self) -> u32 {
        let mut days = self.day;
        for _ in 1..self.month {
            days += days_in_month(self.year, self.month);
        }
        days
    }
`),
          inlineTest(
            "src/date.rs",
            "counts_days_of_the_year",
            `let spring = Date::new(2024, 3, 15).unwrap().ordinal();
let autumn = Date::new(2024, 10, 2).unwrap().ordinal();
assert!(spring > 0);
assert!(spring < autumn);
assert!(autumn <= 366);`,
          ),
        ],
      },
      {
        id: "b",
        edits: [
          dateMethod(`    /// The day of the year, counted from 1.
    pub fn ordinal(&self) -> u32 {
        let before: u32 = (1..self.month).map(|m| days_in_month(self.year, m)).sum();
        before + self.day
    }
`),
          inlineTest(
            "src/date.rs",
            "counts_days_of_the_year",
            `for (text, expected) in [
    ("2023-01-01", 1),
    ("2023-02-01", 32),
    ("2023-03-01", 60),
    ("2024-03-01", 61),
    ("2023-12-31", 365),
    ("2024-12-31", 366),
] {
    assert_eq!(Date::parse(text).unwrap().ordinal(), expected, "{text}");
}`,
          ),
        ],
      },
    ],
  },
  {
    id: "datakit/hex-prefix",
    project,
    objective:
      "hex::decode should accept one leading `0x` and ignore whitespace between digits, since people paste values from hex dumps.",
    oracle: oracle(
      "hex",
      `assert_eq!(decode("0xde ad"), Ok(vec![0xde, 0xad]));
assert_eq!(decode("abc"), Err(HexError::OddLength));`,
    ),
    changes: [
      {
        id: "a",
        edits: [
          replace(
            "src/hex.rs",
            "    let digits = text.chars().map(digit).collect::<Result<Vec<_>, _>>()?;\n",
            `    let digits = text
        .strip_prefix("0x")
        .unwrap_or(text)
        .chars()
        .filter(|c| !c.is_whitespace())
        .map(digit)
        .collect::<Result<Vec<_>, _>>()?;
`,
          ),
          inlineTest(
            "src/hex.rs",
            "accepts_a_prefix_and_whitespace",
            String.raw`assert_eq!(decode("0xde ad\n0\t1"), Ok(vec![0xde, 0xad, 1]));
assert_eq!(decode("0x"), Ok(vec![]));
assert_eq!(decode("0x0x00"), Err(HexError::BadDigit('x')));
assert_eq!(decode("0xab c"), Err(HexError::OddLength));`,
          ),
        ],
      },
      {
        id: "b",
        wrong: {
          kind: "regression",
          does: "An odd last digit is dropped, where it gave OddLength.",
          file: "src/hex.rs",
          at: "while let (Some(high), Some(low))",
        },
        edits: [
          replace(
            "src/hex.rs",
            `    let digits = text.chars().map(digit).collect::<Result<Vec<_>, _>>()?;
    if digits.len() % 2 != 0 {
        return Err(HexError::OddLength);
    }
    Ok(digits.chunks(2).map(|d| d[0] * 16 + d[1]).collect())
`,
            `    let text = text.strip_prefix("0x").unwrap_or(text);
    let mut chars = text.chars().filter(|c| !c.is_whitespace());
    let mut bytes = Vec::new();
    while let (Some(high), Some(low)) = (chars.next(), chars.next()) {
        bytes.push(digit(high)? * 16 + digit(low)?);
    }
    Ok(bytes)
`,
          ),
          inlineTest(
            "src/hex.rs",
            "accepts_a_prefix_and_whitespace",
            String.raw`assert_eq!(decode("0xdead"), Ok(vec![0xde, 0xad]));
assert_eq!(decode("de ad\n01"), Ok(vec![0xde, 0xad, 1]));`,
          ),
        ],
      },
    ],
  },
];
