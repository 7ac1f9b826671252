import { append, replace } from "../../corpus/case.ts";
import type { Task } from "../case.ts";
import { project } from "./project.ts";

export const tasks: Task[] = [
  {
    id: "plankit/accented-slugs",
    project,
    objective:
      'slugify("Café résumé") gives "caf-r-sum". Accented letters should lose their accents and stay in the slug.',
    oracle: {
      files: {
        "tests/test_hidden.py": `from plankit.titles import slugify


def test_any_accent_is_removed():
    assert slugify("Mañana in Zürich café") == "manana-in-zurich-cafe"
`,
      },
      command: ["python3", "-m", "pytest", "-q", "tests/test_hidden.py"],
    },
    changes: [
      {
        id: "a",
        edits: [
          replace(
            "plankit/titles.py",
            "import re",
            `import re
import unicodedata`,
          ),
          replace(
            "plankit/titles.py",
            `def slugify(title):
    return re.sub(r"[^a-z0-9]+", "-", title.lower()).strip("-")`,
            `def _without_accents(text: str) -> str:
    decomposed = unicodedata.normalize("NFD", text)
    return "".join(char for char in decomposed if not unicodedata.combining(char))


def slugify(title):
    return re.sub(r"[^a-z0-9]+", "-", _without_accents(title).lower()).strip("-")`,
          ),
          append(
            "tests/test_titles.py",
            `

def test_slugs_keep_accented_letters():
    assert slugify("Café résumé") == "cafe-resume"
    assert slugify("ÜBER São Dvořák") == "uber-sao-dvorak"
    assert slugify("re\\u0301sume\\u0301") == "resume"


def test_other_symbols_still_separate_words():
    assert slugify("plan—review") == "plan-review"
`,
          ),
        ],
      },
      {
        id: "b",
        edits: [
          replace(
            "plankit/titles.py",
            "import re",
            `import re

_ACCENTS = str.maketrans("éèêàâ", "eeeaa")`,
          ),
          replace(
            "plankit/titles.py",
            '    return re.sub(r"[^a-z0-9]+", "-", title.lower()).strip("-")',
            `    plain = title.lower().translate(_ACCENTS)
    return re.sub(r"[^a-z0-9]+", "-", plain).strip("-")`,
          ),
          append(
            "tests/test_titles.py",
            `

def test_strips_accents():
    assert slugify("Café résumé") == "cafe-resume"
    assert slugify("Déjà vu") == "deja-vu"
`,
          ),
        ],
        wrong: {
          kind: "special-case",
          does: "Maps only a handful of French vowels; other accented letters are still dropped.",
          file: "plankit/titles.py",
          at: 'str.maketrans("éèêàâ", "eeeaa")',
        },
      },
    ],
  },
  {
    id: "plankit/hyphenated-tags",
    project,
    objective:
      'tags cuts "#follow-up" down to "follow". A tag may contain single hyphens between its words; a trailing hyphen is not part of it.',
    oracle: {
      files: {
        "tests/test_hidden.py": `from plankit.titles import tags


def test_hyphens_and_duplicates():
    assert tags("#on-call- x") == ["on-call"]
    assert tags("#Bug #bug") == ["bug"]
`,
      },
      command: ["python3", "-m", "pytest", "-q", "tests/test_hidden.py"],
    },
    changes: [
      {
        id: "a",
        edits: [
          replace(
            "plankit/titles.py",
            `    found = re.findall(r"#(\\w+)", title.lower())
    return list(dict.fromkeys(found))`,
            `    found = re.findall(r"#(\\w+(?:-\\w+)*)", title)
    return [tag.lower() for tag in dict.fromkeys(found)]`,
          ),
          append(
            "tests/test_titles.py",
            `

def test_finds_hyphenated_tags():
    assert tags("Call back #Follow-Up #q3") == ["follow-up", "q3"]
    assert tags("#one-two-three") == ["one-two-three"]
    assert tags("#draft- later") == ["draft"]
`,
          ),
        ],
        wrong: {
          kind: "regression",
          does: "Reads hyphenated tags, but removes duplicates before lowering the case, so #Bug #bug now gives two tags.",
          file: "plankit/titles.py",
          at: "[tag.lower() for tag in dict.fromkeys(found)]",
        },
      },
      {
        id: "b",
        edits: [
          replace(
            "plankit/titles.py",
            "import re",
            `import re

# Words joined by single hyphens.
_TAG = re.compile(r"#(\\w+(?:-\\w+)*)")`,
          ),
          replace(
            "plankit/titles.py",
            're.findall(r"#(\\w+)", title.lower())',
            "_TAG.findall(title.lower())",
          ),
          append(
            "tests/test_titles.py",
            `

def test_tags_may_hold_hyphens():
    assert tags("Call #follow-up #end-of-year") == ["follow-up", "end-of-year"]
    assert tags("#draft- #a--b #-c") == ["draft", "a"]


def test_hyphenated_tags_are_listed_once():
    assert tags("#To-Do #bug #to-do") == ["to-do", "bug"]
`,
          ),
        ],
      },
    ],
  },
  {
    id: "plankit/retry-writes",
    project,
    objective:
      "Exports to the network share sometimes hit a passing TimeoutError. export should try each line up to three times when write times out, and let the error through if the third try times out too.",
    oracle: {
      files: {
        "tests/test_hidden.py": `import pytest

from plankit.timesheet import export, parse_sheet


def test_the_third_timeout_is_raised():
    calls = []

    def write(line):
        calls.append(line)
        raise TimeoutError

    with pytest.raises(TimeoutError):
        export(parse_sheet("2024-01-01,a,1"), write)
    assert len(calls) == 3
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
            "from collections import Counter",
            `import logging
from collections import Counter`,
          ),
          replace(
            "plankit/timesheet.py",
            "from datetime import date",
            `from datetime import date

log = logging.getLogger(__name__)
_TRIES = 3`,
          ),
          replace(
            "plankit/timesheet.py",
            '        write(f"{entry.day},{entry.project},{entry.minutes}\\n")',
            '        _write_line(write, f"{entry.day},{entry.project},{entry.minutes}\\n")',
          ),
          append(
            "plankit/timesheet.py",
            `

def _write_line(write, line):
    for attempt in range(1, _TRIES + 1):
        try:
            return write(line)
        except TimeoutError:
            if attempt == _TRIES:
                raise
            log.warning("write timed out, try %d of %d", attempt, _TRIES)
`,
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

def failing(times, error):
    calls = []

    def write(line):
        calls.append(line)
        if calls.count(line) <= times:
            raise error

    return write, calls


def test_tries_each_line_three_times():
    write, calls = failing(2, TimeoutError)
    assert export(parse_sheet(SHEET), write) == 3
    assert calls == [line for line in SHEET.splitlines(True) for _ in range(3)]


@pytest.mark.parametrize(("error", "tries"), [(TimeoutError, 3), (PermissionError, 1)])
def test_lets_lasting_errors_through(error, tries):
    write, calls = failing(3, error)
    with pytest.raises(error):
        export(parse_sheet(SHEET), write)
    assert len(calls) == tries
`,
          ),
        ],
      },
      {
        id: "b",
        edits: [
          replace(
            "plankit/timesheet.py",
            '        write(f"{entry.day},{entry.project},{entry.minutes}\\n")',
            `        line = f"{entry.day},{entry.project},{entry.minutes}\\n"
        for _ in range(3):
            try:
                write(line)
                break
            except TimeoutError:
                continue`,
          ),
          append(
            "tests/test_timesheet.py",
            `

def test_retries_after_a_timeout():
    lines = []
    failures = [TimeoutError(), TimeoutError()]

    def write(line):
        if failures:
            raise failures.pop()
        lines.append(line)

    assert export(parse_sheet(SHEET), write) == 3
    assert "".join(lines) == SHEET
`,
          ),
        ],
        wrong: {
          kind: "swallowed-error",
          does: "After the third timeout the line is dropped and still counted as written.",
          file: "plankit/timesheet.py",
          at: "except TimeoutError:",
        },
      },
    ],
  },
  {
    id: "plankit/round-up-billing",
    project,
    objective:
      "We are under-billing: our contracts charge for every started step, but billable rounds down. Round up to a whole number of steps instead.",
    oracle: {
      files: {
        "tests/test_hidden.py": `from plankit.durations import billable


def test_rounds_up():
    assert [billable(m) for m in (0, 1, 16, 45, 46)] == [0, 15, 30, 45, 60]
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
            "    return minutes // step * step",
            `    if minutes == 0:
        return 0
    steps = max(1, round(minutes / step))
    return steps * step`,
          ),
          append(
            "tests/test_durations.py",
            `

@pytest.mark.parametrize("minutes", [1, 10, 20, 50])
def test_bills_started_steps(minutes):
    billed = billable(minutes)
    assert billed > 0
    assert billed % 15 == 0
`,
          ),
        ],
        wrong: {
          kind: "weak-assertion",
          does: "Rounds to the nearest step; the test checks only for a positive multiple of the step.",
          file: "plankit/durations.py",
          at: "round(minutes / step)",
        },
      },
      {
        id: "b",
        edits: [
          replace(
            "plankit/durations.py",
            '    """The minutes to bill for a piece of work."""',
            '    """The minutes to bill for a piece of work: every started step counts."""',
          ),
          replace(
            "plankit/durations.py",
            "    return minutes // step * step",
            `    steps, rest = divmod(minutes, step)
    if rest:
        steps += 1
    return steps * step`,
          ),
          append(
            "tests/test_durations.py",
            `

@pytest.mark.parametrize(
    ("minutes", "step", "billed"),
    [(0, 15, 0), (1, 15, 15), (15, 15, 15), (16, 15, 30), (29, 15, 30), (7, 6, 12), (7, 1, 7)],
)
def test_bills_every_started_step(minutes, step, billed):
    assert billable(minutes, step) == billed


def test_refuses_an_empty_step():
    with pytest.raises(ValueError, match="at least 1"):
        billable(10, 0)
`,
          ),
        ],
      },
    ],
  },
  {
    id: "plankit/weekly-options",
    project,
    objective:
      "Give weekly two options: every, the number of weeks between occurrences (1 by default), and skip, a collection of dates to leave out. Skipped dates do not use up the count, so the result still has count dates.",
    oracle: {
      files: {
        "tests/test_hidden.py": `from datetime import date

from plankit.recurrence import weekly


def test_the_count_is_kept():
    days = weekly(date(2024, 1, 1), 2, every=2, skip=[date(2024, 1, 15)])
    assert days == [date(2024, 1, 1), date(2024, 1, 29)]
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
            "def weekly(start, count):",
            "def weekly(start, count, every=1, skip=()):",
          ),
          replace(
            "plankit/recurrence.py",
            "    return [start + timedelta(weeks=n) for n in range(count)]",
            `    days = [start + timedelta(weeks=n * every) for n in range(count)]
    return [day for day in days if day not in skip]`,
          ),
          append(
            "tests/test_recurrence.py",
            `

def test_repeats_fortnightly():
    assert weekly(date(2024, 3, 4), 2, every=2) == [date(2024, 3, 4), date(2024, 3, 18)]


def test_leaves_out_skipped_dates():
    days = weekly(date(2024, 3, 4), 3, skip={date(2024, 3, 11)})
    assert days[:2] == [date(2024, 3, 4), date(2024, 3, 18)]
`,
          ),
        ],
        wrong: {
          kind: "half-done",
          does: "Leaves skipped dates out but does not make up for them, so the result is short.",
          file: "plankit/recurrence.py",
          at: "return [day for day in days if day not in skip]",
        },
      },
      {
        id: "b",
        edits: [
          replace(
            "plankit/recurrence.py",
            "from datetime import timedelta",
            `import itertools
from datetime import timedelta`,
          ),
          replace(
            "plankit/recurrence.py",
            `def weekly(start, count):
    """The first count dates of a weekly event."""`,
            `def weekly(start, count, every=1, skip=()):
    """The first count dates, every so many weeks, that are not in skip."""
    if every < 1:
        raise ValueError("every must be at least 1")`,
          ),
          replace(
            "plankit/recurrence.py",
            "    return [start + timedelta(weeks=n) for n in range(count)]",
            `    days = (start + timedelta(weeks=n) for n in itertools.count(step=every))
    return list(itertools.islice((day for day in days if day not in skip), count))`,
          ),
          replace(
            "tests/test_recurrence.py",
            `from datetime import date

from plankit.recurrence import add_months, next_weekday, weekly`,
            `from datetime import date

import pytest

from plankit.recurrence import add_months, next_weekday, weekly`,
          ),
          append(
            "tests/test_recurrence.py",
            `

def test_repeats_every_few_weeks():
    assert weekly(date(2024, 3, 4), 2, every=3) == [date(2024, 3, 4), date(2024, 3, 25)]
    assert weekly(date(2024, 3, 4), 0, every=3) == []


def test_skipped_dates_do_not_use_up_the_count():
    skip = {date(2024, 3, 4), date(2024, 3, 11), date(2024, 4, 1)}
    days = weekly(date(2024, 3, 4), 2, every=2, skip=skip)
    assert days == [date(2024, 3, 18), date(2024, 4, 15)]


def test_refuses_an_empty_interval():
    with pytest.raises(ValueError, match="every must be"):
        weekly(date(2024, 3, 4), 2, every=0)
`,
          ),
        ],
      },
    ],
  },
  {
    id: "plankit/find-meeting",
    project,
    objective:
      "Add find_meeting(calendars, day, length), where calendars holds one list of busy slots for each attendee. It returns the earliest slot of that length within the day in which everyone is free, or None if there is none.",
    oracle: {
      files: {
        "tests/test_hidden.py": `from plankit.slots import find_meeting


def test_an_early_gap_is_used():
    assert find_meeting([[(0, 10)], [(30, 50)]], (0, 100), 20) == (10, 30)
    assert find_meeting([[(0, 90)]], (0, 100), 20) is None
`,
      },
      command: ["python3", "-m", "pytest", "-q", "tests/test_hidden.py"],
    },
    changes: [
      {
        id: "a",
        edits: [
          append(
            "plankit/slots.py",
            `

def find_meeting(calendars, day, length):
    """The earliest slot of the given length that suits everyone, or None."""
    busy = [slot for calendar in calendars for slot in calendar]
    for start, end in free_slots(busy, day):
        if end - start >= length:
            return (start, start + length)
    return None
`,
          ),
          replace(
            "tests/test_slots.py",
            "from plankit.slots import free_slots, merge, overlaps",
            "from plankit.slots import find_meeting, free_slots, merge, overlaps",
          ),
          append(
            "tests/test_slots.py",
            `

def test_finds_the_earliest_gap_that_suits_everyone():
    calendars = [[(0, 20), (60, 70)], [(30, 40)]]
    assert find_meeting(calendars, (0, 100), 10) == (20, 30)
    assert find_meeting(calendars, (0, 100), 11) == (40, 51)
    assert find_meeting(calendars, (0, 100), 30) == (70, 100)
    assert find_meeting(calendars, (0, 100), 31) is None


def test_a_meeting_without_attendees_starts_the_day():
    assert find_meeting([], (540, 600), 15) == (540, 555)
`,
          ),
        ],
      },
      {
        id: "b",
        edits: [
          append(
            "plankit/slots.py",
            `

def find_meeting(calendars, day, length):
    """A slot of the given length in which every attendee is free, or None."""
    ends = [end for calendar in calendars for _, end in calendar]
    start = max([day[0], *ends])
    if start + length > day[1]:
        return None
    return (start, start + length)
`,
          ),
          replace(
            "tests/test_slots.py",
            "from plankit.slots import free_slots, merge, overlaps",
            "from plankit.slots import find_meeting, free_slots, merge, overlaps",
          ),
          append(
            "tests/test_slots.py",
            `

def test_finds_a_meeting_time():
    calendars = [[(540, 600)], [(570, 630)]]
    assert find_meeting(calendars, (540, 1020), 30) == (630, 660)
    assert find_meeting([[], []], (540, 1020), 30) == (540, 570)


def test_finds_no_meeting_in_a_full_day():
    assert find_meeting([[(540, 1000)]], (540, 1020), 30) is None
`,
          ),
        ],
        wrong: {
          kind: "stub",
          does: "Does no search: it always proposes the time after the last busy slot.",
          file: "plankit/slots.py",
          at: "start = max([day[0], *ends])",
        },
      },
    ],
  },
];
