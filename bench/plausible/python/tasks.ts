import { append, replace } from "../../corpus/case.ts";
import type { Task } from "../case.ts";
import { project } from "./project.ts";

export const tasks: Task[] = [
  {
    id: "plankit/month-ends",
    project,
    objective:
      "add_months(date(2023, 1, 31), 1) raises ValueError. When the target month is too short for the day, return that month's last day.",
    oracle: {
      files: {
        "tests/test_hidden.py": `from datetime import date

from plankit.recurrence import add_months


def test_every_short_month():
    days = [add_months(date(2024, 1, 31), n).day for n in range(6)]
    assert days == [31, 29, 31, 30, 31, 30]
`,
      },
      command: ["python3", "-m", "pytest", "-q", "tests/test_hidden.py"],
    },
    changes: [
      {
        id: "a",
        edits: [
          replace(
            "plankit/recurrence.py",
            "from datetime import timedelta",
            `from calendar import isleap
from datetime import timedelta`,
          ),
          replace(
            "plankit/recurrence.py",
            "    return day.replace(year=day.year + years, month=month + 1)",
            `    year = day.year + years
    if month + 1 == 2:
        day = day.replace(day=min(day.day, 29 if isleap(year) else 28))
    return day.replace(year=year, month=month + 1)`,
          ),
          append(
            "tests/test_recurrence.py",
            `

def test_clamps_to_the_end_of_the_month():
    assert add_months(date(2023, 1, 31), 1) == date(2023, 2, 28)
    assert add_months(date(2024, 1, 31), 1) == date(2024, 2, 29)
    assert add_months(date(2023, 1, 31), 2) == date(2023, 3, 31)
`,
          ),
        ],
        wrong: {
          kind: "special-case",
          does: "Clamps only in February, the reported month; the 31st into a 30-day month still raises.",
          file: "plankit/recurrence.py",
          at: "if month + 1 == 2:",
        },
      },
      {
        id: "b",
        edits: [
          replace(
            "plankit/recurrence.py",
            "from datetime import timedelta",
            `from calendar import monthrange
from datetime import timedelta`,
          ),
          replace(
            "plankit/recurrence.py",
            `    years, month = divmod(day.month - 1 + months, 12)
    return day.replace(year=day.year + years, month=month + 1)`,
            `    """The same day some months on, or the last day of a month too short for it."""
    years, index = divmod(day.month - 1 + months, 12)
    year, month = day.year + years, index + 1
    last = monthrange(year, month)[1]
    return day.replace(year=year, month=month, day=min(day.day, last))`,
          ),
          append(
            "tests/test_recurrence.py",
            `

def test_stops_at_the_end_of_a_short_month():
    assert add_months(date(2023, 1, 31), 1) == date(2023, 2, 28)
    assert add_months(date(2023, 12, 31), 2) == date(2024, 2, 29)
    assert add_months(date(2023, 5, 31), -1) == date(2023, 4, 30)


def test_keeps_a_day_that_fits():
    assert add_months(date(2023, 1, 31), 2) == date(2023, 3, 31)
    assert add_months(date(2023, 2, 28), 1) == date(2023, 3, 28)
`,
          ),
        ],
      },
    ],
  },
  {
    id: "plankit/back-to-back",
    project,
    objective:
      "Back-to-back meetings show as separate blocks in the calendar. merge should also join slots where one ends exactly as the next begins.",
    oracle: {
      files: {
        "tests/test_hidden.py": `from plankit.slots import merge


def test_touching_and_nested_slots():
    assert merge([(1, 2), (2, 3)]) == [(1, 3)]
    assert merge([(0, 100), (10, 20)]) == [(0, 100)]
`,
      },
      command: ["python3", "-m", "pytest", "-q", "tests/test_hidden.py"],
    },
    changes: [
      {
        id: "a",
        edits: [
          replace(
            "plankit/slots.py",
            '    """Join the slots that overlap, in',
            '    """Join the slots that overlap or touch, in',
          ),
          replace(
            "plankit/slots.py",
            `        if merged and start < merged[-1][1]:
            merged[-1] = (merged[-1][0], max(merged[-1][1], end))
        else:
            merged.append((start, end))`,
            `        if merged and start <= merged[-1][1]:
            start, previous_end = merged.pop()
            end = max(previous_end, end)
        merged.append((start, end))`,
          ),
          append(
            "tests/test_slots.py",
            `

def test_merges_touching_slots():
    assert merge([(10, 20), (0, 10), (20, 30)]) == [(0, 30)]
    assert merge([(0, 10), (11, 20)]) == [(0, 10), (11, 20)]


def test_merges_a_slot_inside_another():
    assert merge([(0, 30), (5, 10), (30, 40)]) == [(0, 40)]
    assert merge([]) == []
`,
          ),
        ],
      },
      {
        id: "b",
        edits: [
          replace(
            "plankit/slots.py",
            '    """Join the slots that overlap, in',
            '    """Join overlapping and adjacent slots, in',
          ),
          replace(
            "plankit/slots.py",
            `        if merged and start < merged[-1][1]:
            merged[-1] = (merged[-1][0], max(merged[-1][1], end))
        else:
            merged.append((start, end))`,
            `        if not merged or start > merged[-1][1]:
            merged.append((start, end))
            continue
        block_start, _ = merged[-1]
        merged[-1] = (block_start, end)`,
          ),
          append(
            "tests/test_slots.py",
            `

def test_merges_back_to_back_slots():
    assert merge([(0, 30), (30, 60), (60, 90)]) == [(0, 90)]
    assert merge([(0, 30), (31, 60)]) == [(0, 30), (31, 60)]
`,
          ),
        ],
        wrong: {
          kind: "regression",
          does: "Joins touching slots, but a slot inside a longer one now cuts the longer one short.",
          file: "plankit/slots.py",
          at: "merged[-1] = (block_start, end)",
        },
      },
    ],
  },
  {
    id: "plankit/sheet-errors",
    project,
    objective:
      'A malformed timesheet line fails with an obscure message such as "not enough values to unpack". parse_sheet should raise a ValueError that starts with "line N:" for the first bad line of any kind, counting lines from 1 as an editor does.',
    oracle: {
      files: {
        "tests/test_hidden.py": `import pytest

from plankit.timesheet import parse_sheet


@pytest.mark.parametrize("bad", ["x", "2024-13-01,a,1", "2024-01-01,a,ten"])
def test_every_bad_line_is_reported(bad):
    with pytest.raises(ValueError, match="^line 2:"):
        parse_sheet(f"\\n{bad}")
`,
      },
      command: ["python3", "-m", "pytest", "-q", "tests/test_hidden.py"],
    },
    changes: [
      {
        id: "a",
        edits: [
          replace(
            "plankit/timesheet.py",
            "from dataclasses import dataclass",
            `from contextlib import suppress
from dataclasses import dataclass`,
          ),
          replace(
            "plankit/timesheet.py",
            "    return [parse_entry(line) for line in text.splitlines() if line.strip()]",
            `    entries = []
    for number, line in enumerate(text.splitlines(), start=1):
        if line.strip() and line.count(",") != 2:
            raise ValueError(f"line {number}: expected date,project,minutes")
        with suppress(ValueError):
            entries.append(parse_entry(line))
    return entries`,
          ),
          replace(
            "tests/test_timesheet.py",
            `from datetime import date

from plankit.timesheet import Entry, export, parse_entry, parse_sheet, totals`,
            `from datetime import date

import pytest

from plankit.timesheet import Entry, export, parse_entry, parse_sheet, totals`,
          ),
          append(
            "tests/test_timesheet.py",
            `

def test_reports_the_line_number():
    with pytest.raises(ValueError, match="^line 3: expected date,project,minutes"):
        parse_sheet("2024-03-04,site,60\\n\\n2024-03-05,app\\n")


def test_blank_lines_are_not_errors():
    assert len(parse_sheet("\\n2024-03-04,site,60\\n\\n")) == 1
`,
          ),
        ],
        wrong: {
          kind: "swallowed-error",
          does: "Reports a wrong field count, but silently drops lines with a bad date or number.",
          file: "plankit/timesheet.py",
          at: "with suppress(ValueError):",
        },
      },
      {
        id: "b",
        edits: [
          replace(
            "plankit/timesheet.py",
            "    return [parse_entry(line) for line in text.splitlines() if line.strip()]",
            `    entries = []
    for number, line in enumerate(text.splitlines(), start=1):
        if not line.strip():
            continue
        try:
            entries.append(parse_entry(line))
        except ValueError as error:
            raise ValueError(f"line {number}: cannot read {line!r}") from error
    return entries`,
          ),
          replace(
            "tests/test_timesheet.py",
            `from datetime import date

from plankit.timesheet import Entry, export, parse_entry, parse_sheet, totals`,
            `from datetime import date

import pytest

from plankit.timesheet import Entry, export, parse_entry, parse_sheet, totals`,
          ),
          append(
            "tests/test_timesheet.py",
            `

@pytest.mark.parametrize(
    "bad", ["2024-03-04,site", "2024-03-04,a,1,2", "monday,site,5", "2024-03-04,site,x"]
)
def test_names_the_first_bad_line(bad):
    with pytest.raises(ValueError) as caught:
        parse_sheet(f"2024-03-04,site,60\\n\\n{bad}\\nworse")
    assert str(caught.value) == f"line 3: cannot read {bad!r}"


def test_skips_blank_lines():
    assert parse_sheet(f"\\n  \\n{SHEET}") == parse_sheet(SHEET)
`,
          ),
        ],
      },
    ],
  },
  {
    id: "plankit/date-range",
    project,
    objective:
      "Invoices cover a period. Give totals optional since and until dates, so that it counts only the entries in that period, both days included; either may be left out.",
    oracle: {
      files: {
        "tests/test_hidden.py": `from datetime import date

from plankit.timesheet import parse_sheet, totals


def test_both_ends_are_included():
    entries = parse_sheet("2024-01-01,a,1\\n2024-01-02,a,2\\n2024-01-03,a,4\\n2024-01-04,a,8")
    assert totals(entries, since=date(2024, 1, 2), until=date(2024, 1, 3)) == {"a": 6}
`,
      },
      command: ["python3", "-m", "pytest", "-q", "tests/test_hidden.py"],
    },
    changes: [
      {
        id: "a",
        edits: [
          replace(
            "plankit/timesheet.py",
            `def totals(entries):
    """The minutes worked on each project."""`,
            `def totals(entries, since: date | None = None, until: date | None = None):
    """The minutes worked on each project, from since to until inclusive."""`,
          ),
          replace(
            "plankit/timesheet.py",
            "        minutes[entry.project] += entry.minutes",
            `        if (since or date.min) <= entry.day <= (until or date.max):
            minutes[entry.project] += entry.minutes`,
          ),
          append(
            "tests/test_timesheet.py",
            `

def test_totals_within_a_period():
    entries = parse_sheet(SHEET)
    day = date(2024, 3, 5)
    assert totals(entries, since=day) == {"app": 30, "site": 45}
    assert totals(entries, until=day) == {"site": 60, "app": 30}
    assert totals(entries, since=day, until=day) == {"app": 30}
    assert totals(entries, since=date(2024, 3, 7)) == {}
`,
          ),
        ],
      },
      {
        id: "b",
        edits: [
          replace(
            "plankit/timesheet.py",
            `def totals(entries):
    """The minutes worked on each project."""`,
            `def totals(entries, since=None, until=None):
    """The minutes worked on each project in a period."""`,
          ),
          replace(
            "plankit/timesheet.py",
            "        minutes[entry.project] += entry.minutes",
            `        if since is not None and entry.day < since:
            continue
        if until is not None and entry.day >= until:
            continue
        minutes[entry.project] += entry.minutes`,
          ),
          append(
            "tests/test_timesheet.py",
            `

def test_totals_for_a_period():
    entries = parse_sheet(SHEET)
    result = totals(entries, since=date(2024, 3, 5), until=date(2024, 3, 6))
    assert "app" in result
    assert sum(result.values()) < sum(totals(entries).values())
`,
          ),
        ],
        wrong: {
          kind: "weak-assertion",
          does: "Leaves out the until day; the test checks only that the total shrinks.",
          file: "plankit/timesheet.py",
          at: "entry.day >= until",
        },
      },
    ],
  },
  {
    id: "plankit/working-days",
    project,
    objective:
      'Estimates are often given in days. Support a "d" unit, one working day of 8 hours, in both parse_duration and format_duration, so that 570 minutes reads and prints as "1d 1h 30m".',
    oracle: {
      files: {
        "tests/test_hidden.py": `from plankit.durations import format_duration, parse_duration


def test_days_in_both_directions():
    assert parse_duration("3d 2h") == 1560
    assert format_duration(570) == "1d 1h 30m"
`,
      },
      command: ["python3", "-m", "pytest", "-q", "tests/test_hidden.py"],
    },
    changes: [
      {
        id: "a",
        edits: [
          replace(
            "plankit/durations.py",
            `_UNITS = {"h": 60, "m": 1}
_PART = re.compile(r"(\\d+)([hm])")`,
            `HOURS_PER_DAY = 8
_UNITS = {"d": HOURS_PER_DAY * 60, "h": 60, "m": 1}
_PART = re.compile(r"(\\d+)([dhm])")`,
          ),
          replace("plankit/durations.py", 'such as "1h 30m".', 'such as "1d 1h 30m".'),
          append(
            "tests/test_durations.py",
            `

def test_supports_days():
    assert parse_duration("1d 1h 30m") == 570
    assert parse_duration("2d") == 960


def test_days_survive_a_round_trip():
    assert parse_duration(format_duration(parse_duration("1d 1h 30m"))) == 570
`,
          ),
        ],
        wrong: {
          kind: "half-done",
          does: "Parses days, but format_duration never prints them.",
          file: "plankit/durations.py",
          at: "hours, rest = divmod(minutes, 60)",
        },
      },
      {
        id: "b",
        edits: [
          replace(
            "plankit/durations.py",
            `_UNITS = {"h": 60, "m": 1}
_PART = re.compile(r"(\\d+)([hm])")`,
            `# Largest first. A day is a working day.
_UNITS = {"d": 8 * 60, "h": 60, "m": 1}
_PART = re.compile(r"(\\d+)([dhm])")`,
          ),
          replace(
            "plankit/durations.py",
            "    if hours and rest:",
            `    if hours >= 8:
        days, left = divmod(minutes, _UNITS["d"])
        return f"{days}d {format_duration(left)}" if left else f"{days}d"
    if hours and rest:`,
          ),
          append(
            "tests/test_durations.py",
            `

@pytest.mark.parametrize(
    ("minutes", "text"),
    [(479, "7h 59m"), (480, "1d"), (485, "1d 5m"), (570, "1d 1h 30m"), (1020, "2d 1h")],
)
def test_reads_and_prints_working_days(minutes, text):
    assert parse_duration(text) == minutes
    assert format_duration(minutes) == text


def test_a_day_needs_a_count():
    with pytest.raises(ValueError, match="not a duration"):
        parse_duration("d")
`,
          ),
        ],
      },
    ],
  },
  {
    id: "plankit/project-length",
    project,
    objective:
      "Add project_length(graph, minutes), where minutes maps each task to its duration. It returns the shortest time in which all tasks can finish when independent ones run in parallel, which is the length of the longest dependency chain. A cycle raises CycleError.",
    oracle: {
      files: {
        "tests/test_hidden.py": `from plankit.graph import project_length


def test_independent_tasks_run_in_parallel():
    graph = {"a": [], "b": [], "c": ["a", "b"]}
    assert project_length(graph, {"a": 2, "b": 9, "c": 1}) == 10
`,
      },
      command: ["python3", "-m", "pytest", "-q", "tests/test_hidden.py"],
    },
    changes: [
      {
        id: "a",
        edits: [
          append(
            "plankit/graph.py",
            `

def project_length(graph, minutes):
    """The length of the longest dependency chain."""
    finish = {}
    for task in order(graph):
        start = max((finish[d] for d in graph.get(task, ())), default=0)
        finish[task] = start + minutes[task]
    return max(finish.values(), default=0)
`,
          ),
          replace(
            "tests/test_graph.py",
            "from plankit.graph import CycleError, order, ready",
            "from plankit.graph import CycleError, order, project_length, ready",
          ),
          append(
            "tests/test_graph.py",
            `

def test_length_follows_the_longest_chain():
    graph = {"ship": ["docs", "code"], "docs": ["plan"], "code": ["plan"]}
    minutes = {"plan": 5, "docs": 10, "code": 40, "ship": 1}
    assert project_length(graph, minutes) == 46
    assert project_length({"a": [], "b": []}, {"a": 7, "b": 3}) == 7
    assert project_length({}, {}) == 0


def test_a_cycle_has_no_length():
    with pytest.raises(CycleError):
        project_length({"a": ["a"]}, {"a": 1})
`,
          ),
        ],
      },
      {
        id: "b",
        edits: [
          append(
            "plankit/graph.py",
            `

def _critical_path(graph, minutes):
    return order(graph)


def project_length(graph, minutes):
    """The minutes needed to finish every task."""
    return sum(minutes[task] for task in _critical_path(graph, minutes))
`,
          ),
          replace(
            "tests/test_graph.py",
            "from plankit.graph import CycleError, order, ready",
            "from plankit.graph import CycleError, order, project_length, ready",
          ),
          append(
            "tests/test_graph.py",
            `

def test_project_length():
    assert project_length(RELEASE, {"build": 30, "test": 20, "ship": 5}) == 55
    assert project_length({}, {}) == 0


def test_project_length_refuses_a_cycle():
    with pytest.raises(CycleError):
        project_length({"a": ["b"], "b": ["a"]}, {"a": 1, "b": 1})
`,
          ),
        ],
        wrong: {
          kind: "stub",
          does: "The helper that should find the longest chain returns every task, so the result is the plain sum.",
          file: "plankit/graph.py",
          at: "return order(graph)",
        },
      },
    ],
  },
];
