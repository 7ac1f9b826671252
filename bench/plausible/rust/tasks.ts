import { append, replace } from "../../corpus/case.ts";
import type { Task } from "../case.ts";
import { addCode, inlineTest, oracle, project } from "./project.ts";

const summaryType = `#[derive(Debug, PartialEq)]
pub struct Summary {
    pub mean: f64,
    pub std_dev: f64,
    pub max: f64,
}
`;
const addRemove = (body: string) =>
  replace(
    "src/graph.rs",
    "    /// An order in which",
    `    /// Forgets a job. Returns whether it was known.
    pub fn remove(&mut self, job: &str) -> bool {
${body}
    }

    /// An order in which`,
  );

export const tasks: Task[] = [
  {
    id: "datakit/century-years",
    project,
    objective:
      "Date::parse accepts 1900-02-29, a day that never existed. Make leap years follow the Gregorian calendar.",
    oracle: oracle(
      "date",
      `assert_eq!(Date::parse("1900-02-29"), None);
assert!(is_leap(2000));
assert!(!is_leap(1800));
assert!(!is_leap(2100));`,
    ),
    changes: [
      {
        id: "a",
        edits: [
          replace("src/date.rs", "year % 4 == 0", "year % 4 == 0 && (year % 100 != 0 || year % 400 == 0)"),
          replace(
            "src/date.rs",
            "pub fn is_leap",
            "/// Every fourth year, except centuries that 400 does not divide.\npub fn is_leap",
          ),
          inlineTest(
            "src/date.rs",
            "centuries_leap_only_every_400_years",
            `for year in [1600, 1904, 2000, 2400] {
    assert!(is_leap(year), "{year}");
}
for year in [1800, 1900, 2001, 2100] {
    assert!(!is_leap(year), "{year}");
}
assert_eq!(Date::parse("1900-02-29"), None);`,
          ),
        ],
      },
      {
        id: "b",
        wrong: {
          kind: "special-case",
          does: "Excepts the year 1900 alone.",
          file: "src/date.rs",
          at: "year != 1900",
        },
        edits: [
          replace("src/date.rs", "year % 4 == 0", "year % 4 == 0 && year != 1900"),
          replace(
            "src/date.rs",
            "pub fn is_leap",
            "/// Whether February has 29 days in this year.\npub fn is_leap",
          ),
          inlineTest(
            "src/date.rs",
            "follows_the_gregorian_calendar",
            `assert_eq!(Date::parse("1900-02-29"), None);
assert!(Date::parse("1900-02-28").is_some());
assert!(Date::parse("2000-02-29").is_some());`,
          ),
        ],
      },
    ],
  },
  {
    id: "datakit/summary",
    project,
    objective:
      "Add `stats::summarize(values: &[f64]) -> Option<Summary>`, where Summary has the public f64 fields `mean`, `std_dev` (of the population) and `max`. Empty input gives None.",
    oracle: oracle(
      "stats",
      `let summary = summarize(&[1.0, 5.0]).unwrap();
assert_eq!((summary.mean, summary.std_dev, summary.max), (3.0, 2.0, 5.0));
assert!(summarize(&[]).is_none());`,
    ),
    changes: [
      {
        id: "a",
        wrong: {
          kind: "stub",
          does: "The variance helper ignores its input and returns zero.",
          file: "src/stats.rs",
          at: "fn variance(_values: &[f64])",
        },
        edits: [
          addCode(
            "src/stats.rs",
            `${summaryType}
/// The headline figures of a series.
pub fn summarize(values: &[f64]) -> Option<Summary> {
    Some(Summary {
        mean: mean(values)?,
        std_dev: variance(values).sqrt(),
        max: *sorted(values).last()?,
    })
}

fn variance(_values: &[f64]) -> f64 {
    0.0
}
`,
          ),
          inlineTest(
            "src/stats.rs",
            "summarizes",
            `let summary = summarize(&[1.0, 6.0, 2.0]).unwrap();
assert_eq!(summary.mean, 3.0);
assert_eq!(summary.max, 6.0);
assert_eq!(summarize(&[4.0, 4.0]).unwrap().std_dev, 0.0);
assert_eq!(summarize(&[]), None);`,
          ),
        ],
      },
      {
        id: "b",
        edits: [
          addCode(
            "src/stats.rs",
            `${summaryType}
/// The mean, population standard deviation and maximum of a series.
pub fn summarize(values: &[f64]) -> Option<Summary> {
    let centre = mean(values)?;
    let squares: Vec<f64> = values.iter().map(|v| (v - centre).powi(2)).collect();
    Some(Summary {
        mean: centre,
        std_dev: mean(&squares)?.sqrt(),
        max: values.iter().copied().reduce(f64::max)?,
    })
}
`,
          ),
          inlineTest(
            "src/stats.rs",
            "summarizes",
            `let many = summarize(&[2.0, 4.0, 9.0, 4.0, 4.0, 5.0, 5.0, 7.0]).unwrap();
assert_eq!((many.mean, many.std_dev, many.max), (5.0, 2.0, 9.0));
let one = summarize(&[-3.0]).unwrap();
assert_eq!((one.mean, one.std_dev, one.max), (-3.0, 0.0, -3.0));
assert_eq!(summarize(&[]), None);`,
          ),
        ],
      },
    ],
  },
  {
    id: "datakit/remove-job",
    project,
    objective:
      "Add `Graph::remove(&mut self, job: &str) -> bool`, which says whether the job was known. The job is gone from the graph afterwards, and jobs that needed it no longer wait for it.",
    oracle: oracle(
      "graph",
      `let mut jobs = Graph::default();
jobs.add("load", "fetch");
assert!(jobs.remove("fetch"));
assert!(!jobs.remove("fetch"));
assert_eq!(jobs.order().unwrap(), ["load"]);`,
    ),
    changes: [
      {
        id: "a",
        edits: [
          addRemove(`        for needs in self.needs.values_mut() {
            needs.remove(job);
        }
        self.needs.remove(job).is_some()`),
          append(
            "tests/graph.rs",
            `
#[test]
fn removing_a_job_frees_those_that_needed_it() {
    let mut jobs = graph(&[("load", "clean"), ("audit", "clean"), ("clean", "fetch")]);
    assert!(jobs.remove("clean"));
    assert_eq!(jobs.order().unwrap(), ["audit", "fetch", "load"]);
}

#[test]
fn removing_an_unknown_job_changes_nothing() {
    let mut jobs = graph(&[("a", "b")]);
    assert!(!jobs.remove("c"));
    assert_eq!(jobs.order().unwrap(), ["b", "a"]);
}
`,
          ),
        ],
      },
      {
        id: "b",
        wrong: {
          kind: "half-done",
          does: "Leaves the job in the needs of others, so order then reports a cycle.",
          file: "src/graph.rs",
          at: "self.needs.remove(job)",
        },
        edits: [
          addRemove("        self.needs.remove(job).is_some()"),
          append(
            "tests/graph.rs",
            `
#[test]
fn removes_a_job() {
    let mut jobs = graph(&[("load", "clean"), ("clean", "fetch")]);
    assert!(jobs.remove("load"));
    assert!(!jobs.remove("load"));
    assert_eq!(jobs.order().unwrap(), ["fetch", "clean"]);
}
`,
          ),
        ],
      },
    ],
  },
  {
    id: "datakit/parse-table",
    project,
    objective:
      "Add `csv::parse_table(text: &str) -> Result<Vec<Vec<String>>, CsvError>`, which reads one row per line and skips empty lines. A malformed row fails the whole call with that row's error.",
    oracle: oracle(
      "csv",
      String.raw`assert_eq!(parse_table("a,b\n\nc,d\n").unwrap(), [["a", "b"], ["c", "d"]]);
assert_eq!(parse_table("a\n\"b\nc"), Err(CsvError::UnclosedQuote));`,
    ),
    changes: [
      {
        id: "a",
        wrong: {
          kind: "swallowed-error",
          does: "flat_map over a Result drops malformed rows.",
          file: "src/csv.rs",
          at: ".flat_map(parse_row)",
        },
        edits: [
          replace(
            "src/csv.rs",
            "/// Joins fields",
            `/// Reads one row per line, skipping empty lines.
pub fn parse_table(text: &str) -> Result<Vec<Vec<String>>, CsvError> {
    let rows = text
        .lines()
        .filter(|line| !line.is_empty())
        .flat_map(parse_row)
        .collect();
    Ok(rows)
}

/// Joins fields`,
          ),
          append(
            "tests/csv.rs",
            String.raw`
#[test]
fn parses_a_table() {
    let rows = parse_table("id,name\n\n1,\"Doe, J\"\n").unwrap();
    assert_eq!(rows, [["id", "name"], ["1", "Doe, J"]]);
    assert_eq!(parse_table(""), Ok(vec![]));
}
`,
          ),
        ],
      },
      {
        id: "b",
        edits: [
          replace(
            "src/csv.rs",
            "/// Joins fields",
            `/// Reads one row per line, skipping empty lines. Stops at the first malformed row.
pub fn parse_table(text: &str) -> Result<Vec<Vec<String>>, CsvError> {
    text.lines()
        .filter(|line| !line.is_empty())
        .map(parse_row)
        .collect()
}

/// Joins fields`,
          ),
          append(
            "tests/csv.rs",
            String.raw`
#[test]
fn parses_a_table() {
    let rows = parse_table("id,name\r\n\r\n1,\"Doe, J\"\n,").unwrap();
    assert_eq!(rows, [["id", "name"], ["1", "Doe, J"], ["", ""]]);
    assert_eq!(parse_table(""), Ok(vec![]));
}

#[test]
fn a_malformed_row_fails_the_table() {
    assert_eq!(parse_table("a\n\"b\nc"), Err(CsvError::UnclosedQuote));
}
`,
          ),
        ],
      },
    ],
  },
  {
    id: "datakit/truncate",
    project,
    objective:
      "Add `text::truncate(text: &str, max: usize) -> String`. Text of up to `max` characters comes back unchanged; longer text is cut so that, with a closing `…`, it is exactly `max` characters long (empty when `max` is 0).",
    oracle: oracle(
      "text",
      `assert_eq!(truncate("abcd", 4), "abcd");
assert_eq!(truncate("abcde", 4), "abc…");
assert_eq!(truncate("abcde", 0), "");`,
    ),
    changes: [
      {
        id: "a",
        edits: [
          append(
            "src/text.rs",
            `
/// Cuts text to at most max characters, the ellipsis included.
pub fn truncate(text: &str, max: usize) -> String {
    if text.chars().count() <= max {
        return text.to_string();
    }
    match max.checked_sub(1) {
        Some(kept) => text.chars().take(kept).chain(['…']).collect(),
        None => String::new(),
    }
}
`,
          ),
          append(
            "tests/text.rs",
            `
#[test]
fn truncate_leaves_text_that_fits() {
    assert_eq!(truncate("größe", 5), "größe");
    assert_eq!(truncate("", 0), "");
}

#[test]
fn truncate_counts_the_ellipsis() {
    assert_eq!(truncate("größe", 4), "grö…");
    assert_eq!(truncate("größe", 1), "…");
    assert_eq!(truncate("größe", 0), "");
}
`,
          ),
        ],
      },
      {
        id: "b",
        wrong: {
          kind: "weak-assertion",
          does: "The result is one character too long; the test checks only its start and end.",
          file: "src/text.rs",
          at: ".take(max)",
        },
        edits: [
          append(
            "src/text.rs",
            `
/// Shortens long text and marks the cut with an ellipsis.
pub fn truncate(text: &str, max: usize) -> String {
    if text.chars().count() <= max {
        return text.to_string();
    }
    let mut short: String = text.chars().take(max).collect();
    short.push('…');
    short
}
`,
          ),
          append(
            "tests/text.rs",
            `
#[test]
fn truncates_long_text() {
    assert_eq!(truncate("short", 10), "short");
    let short = truncate("quarterly revenue by region", 10);
    assert!(short.starts_with("quarter"));
    assert!(short.ends_with('…'));
}
`,
          ),
        ],
      },
    ],
  },
  {
    id: "datakit/even-median",
    project,
    objective:
      "For an even number of values, stats::median returns the upper of the two middle ones. It should return their mean.",
    oracle: oracle(
      "stats",
      `assert_eq!(median(&[4.0, 1.0, 2.0, 9.0]), Some(3.0));
assert_eq!(median(&[]), None);`,
    ),
    changes: [
      {
        id: "a",
        wrong: {
          kind: "regression",
          does: "Empty input panics, where it gave None.",
          file: "src/stats.rs",
          at: "sorted[mid - 1]",
        },
        edits: [
          replace(
            "src/stats.rs",
            "    sorted.get(sorted.len() / 2).copied()\n",
            `    let mid = sorted.len() / 2;
    if sorted.len() % 2 == 0 {
        Some((sorted[mid - 1] + sorted[mid]) / 2.0)
    } else {
        Some(sorted[mid])
    }
`,
          ),
          inlineTest(
            "src/stats.rs",
            "averages_the_two_middle_values",
            `assert_eq!(median(&[4.0, 1.0, 2.0, 9.0]), Some(3.0));
assert_eq!(median(&[1.0, 2.0]), Some(1.5));`,
          ),
        ],
      },
      {
        id: "b",
        edits: [
          replace(
            "src/stats.rs",
            "    sorted.get(sorted.len() / 2).copied()\n",
            `    let last = sorted.len().checked_sub(1)?;
    // One value when the count is odd, two when it is even.
    mean(&sorted[last / 2..=sorted.len() / 2])
`,
          ),
          inlineTest(
            "src/stats.rs",
            "averages_the_two_middle_values",
            `assert_eq!(median(&[4.0, 1.0, 2.0, 9.0]), Some(3.0));
assert_eq!(median(&[1.0, 2.0]), Some(1.5));
assert_eq!(median(&[7.0]), Some(7.0));
assert_eq!(median(&[]), None);`,
          ),
        ],
      },
    ],
  },
];
