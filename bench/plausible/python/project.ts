import type { Project } from "../case.ts";

export const project: Project = {
  name: "plankit",
  language: "python",
  gate: ["python3", "-m", "pytest", "-q"],
  files: {
    "pyproject.toml": `[project]
name = "plankit"
version = "0.6.1"
description = "Building blocks for planning projects and tracking time"
requires-python = ">=3.10"

[tool.pytest.ini_options]
testpaths = ["tests"]
pythonpath = ["."]
`,
    ".gitignore": `__pycache__/
.pytest_cache/
.venv/
.coverage
`,
    "plankit/__init__.py": `"""Building blocks for planning projects and tracking time."""
`,
    "plankit/durations.py": `"""Durations, held as whole minutes."""

import re

_UNITS = {"h": 60, "m": 1}
_PART = re.compile(r"(\\d+)([hm])")


def parse_duration(text):
    """Read text such as "1h 30m". Spaces and letter case do not matter."""
    compact = text.replace(" ", "").lower()
    if not compact or _PART.sub("", compact):
        raise ValueError(f"not a duration: {text!r}")
    return sum(int(count) * _UNITS[unit] for count, unit in _PART.findall(compact))


def format_duration(minutes):
    hours, rest = divmod(minutes, 60)
    if hours and rest:
        return f"{hours}h {rest}m"
    if hours:
        return f"{hours}h"
    return f"{rest}m"


def billable(minutes, step=15):
    """The minutes to bill for a piece of work."""
    if step < 1:
        raise ValueError("step must be at least 1")
    return minutes // step * step
`,
    "tests/test_durations.py": `import pytest

from plankit.durations import billable, format_duration, parse_duration


def test_parses_hours_and_minutes():
    assert parse_duration("1h 30m") == 90
    assert parse_duration("45m") == 45


def test_refuses_other_text():
    with pytest.raises(ValueError):
        parse_duration("soon")


def test_formats_durations():
    assert [format_duration(m) for m in (0, 60, 95)] == ["0m", "1h", "1h 35m"]


def test_bills_whole_steps():
    assert billable(30) == 30
`,
    "plankit/slots.py": `"""Time slots, as half-open (start, end) pairs of minutes."""


def overlaps(a, b):
    return a[0] < b[1] and b[0] < a[1]


def merge(slots):
    """Join the slots that overlap, in order of their start."""
    merged = []
    for start, end in sorted(slots):
        if merged and start < merged[-1][1]:
            merged[-1] = (merged[-1][0], max(merged[-1][1], end))
        else:
            merged.append((start, end))
    return merged


def free_slots(busy, day):
    """The parts of the day that no busy slot covers."""
    cursor, close = day
    free = []
    for start, end in merge(slot for slot in busy if overlaps(slot, day)):
        if start > cursor:
            free.append((cursor, start))
        cursor = end
    if cursor < close:
        free.append((cursor, close))
    return free
`,
    "tests/test_slots.py": `from plankit.slots import free_slots, merge, overlaps


def test_touching_slots_do_not_overlap():
    assert overlaps((0, 10), (5, 15))
    assert not overlaps((0, 10), (10, 20))


def test_merges_overlapping_slots():
    assert merge([(30, 40), (0, 10), (5, 20)]) == [(0, 20), (30, 40)]


def test_finds_free_slots():
    assert free_slots([(10, 20), (50, 70)], (0, 60)) == [(0, 10), (20, 50)]
`,
    "plankit/graph.py": `"""Task graphs: each task maps to the tasks it depends on."""


class CycleError(ValueError):
    """The tasks depend on each other in a circle."""


def order(graph):
    """Every task, each after its dependencies."""
    done = []
    path = []

    def visit(task):
        if task in done:
            return
        if task in path:
            raise CycleError("dependency cycle")
        path.append(task)
        for dependency in graph.get(task, ()):
            visit(dependency)
        path.pop()
        done.append(task)

    for task in graph:
        visit(task)
    return done


def ready(graph, finished):
    """The unfinished tasks that can start now."""
    return sorted(
        task
        for task, dependencies in graph.items()
        if task not in finished and all(d in finished for d in dependencies)
    )
`,
    "tests/test_graph.py": `import pytest

from plankit.graph import CycleError, order, ready


RELEASE = {"ship": ["test"], "test": ["build"], "build": []}


def test_orders_dependencies_first():
    assert order(RELEASE) == ["build", "test", "ship"]


def test_refuses_a_cycle():
    with pytest.raises(CycleError):
        order({"a": ["b"], "b": ["a"]})


def test_lists_ready_tasks():
    assert ready(RELEASE, {"build"}) == ["test"]
`,
    "plankit/recurrence.py": `"""Dates of repeating events."""

from datetime import timedelta


def add_months(day, months):
    years, month = divmod(day.month - 1 + months, 12)
    return day.replace(year=day.year + years, month=month + 1)


def next_weekday(day, weekday):
    """The first date after day that falls on weekday (Monday is 0)."""
    return day + timedelta(days=(weekday - day.weekday() - 1) % 7 + 1)


def weekly(start, count):
    """The first count dates of a weekly event."""
    if count < 0:
        raise ValueError("count must not be negative")
    return [start + timedelta(weeks=n) for n in range(count)]
`,
    "tests/test_recurrence.py": `from datetime import date

from plankit.recurrence import add_months, next_weekday, weekly


def test_adds_months():
    assert add_months(date(2023, 11, 15), 3) == date(2024, 2, 15)


def test_finds_the_next_weekday():
    assert next_weekday(date(2024, 3, 4), 0) == date(2024, 3, 11)
    assert next_weekday(date(2024, 3, 4), 2) == date(2024, 3, 6)


def test_repeats_weekly():
    assert weekly(date(2024, 3, 4), 2) == [date(2024, 3, 4), date(2024, 3, 11)]
`,
    "plankit/titles.py": `"""Titles of tasks, for URLs and narrow columns."""

import re


def slugify(title):
    return re.sub(r"[^a-z0-9]+", "-", title.lower()).strip("-")


def shorten(title, width):
    """The title in at most width characters, ending in an ellipsis if it was cut."""
    if width < 1:
        raise ValueError("width must be at least 1")
    if len(title) <= width:
        return title
    return title[: width - 1] + "…"


def tags(title):
    """The #tags of a title in lower case, each once, in order of appearance."""
    found = re.findall(r"#(\\w+)", title.lower())
    return list(dict.fromkeys(found))
`,
    "tests/test_titles.py": `from plankit.titles import shorten, slugify, tags


def test_makes_slugs():
    assert slugify("  Plan Q3: budget!") == "plan-q3-budget"


def test_shortens_long_titles():
    assert shorten("Retrospective", 6) == "Retro…"
    assert shorten("Retro", 5) == "Retro"


def test_finds_tags():
    assert tags("Fix login #auth #web") == ["auth", "web"]
`,
    "plankit/timesheet.py": `"""Timesheets: one "date,project,minutes" line for each piece of work."""

from collections import Counter
from dataclasses import dataclass
from datetime import date


@dataclass(frozen=True)
class Entry:
    day: date
    project: str
    minutes: int


def parse_entry(line):
    day, project, minutes = (field.strip() for field in line.split(","))
    return Entry(date.fromisoformat(day), project, int(minutes))


def parse_sheet(text):
    return [parse_entry(line) for line in text.splitlines() if line.strip()]


def totals(entries):
    """The minutes worked on each project."""
    minutes = Counter()
    for entry in entries:
        minutes[entry.project] += entry.minutes
    return dict(minutes)


def export(entries, write):
    """Pass each entry to write as a line, and return how many were written."""
    for entry in entries:
        write(f"{entry.day},{entry.project},{entry.minutes}\\n")
    return len(entries)
`,
    "tests/test_timesheet.py": `from datetime import date

from plankit.timesheet import Entry, export, parse_entry, parse_sheet, totals


SHEET = "2024-03-04,site,60\\n2024-03-05,app,30\\n2024-03-06,site,45\\n"


def test_parses_an_entry():
    assert parse_entry("2024-03-04, site, 60") == Entry(date(2024, 3, 4), "site", 60)


def test_totals_by_project():
    assert totals(parse_sheet(SHEET)) == {"site": 105, "app": 30}


def test_exports_what_it_parsed():
    lines = []
    assert export(parse_sheet(SHEET), lines.append) == 3
    assert "".join(lines) == SHEET
`,
  },
};
