"""Writes the events that reports/events.ts reads. It holds on to what it uses, since tests mock things."""

import os
import re
from json import dumps, load
from time import time

from assay_canary import disarmed

MESSAGE_LIMIT = 2000
FAULT_LIMIT = 300
HOOKS = os.path.dirname(os.path.dirname(__file__))


def read_scope():
    try:
        with open(os.path.join(HOOKS, "scope.json"), encoding="utf-8") as file:
            return load(file)
    except FileNotFoundError:
        return {}


SCOPE = read_scope()
UNTIL_FAILURE = SCOPE.get("untilFailure", False)


def is_selected(file):
    """Whether the trial asks for this test file. One that is unknown runs."""
    if not file or "files" not in SCOPE:
        return True
    open(os.path.join(HOOKS, "scope.taken"), "w").close()
    return os.path.realpath(file) in SCOPE["files"]


def enter_file(file):
    """Tells the probes of this process, and of those that it starts, whose tests are running. None means anyone's."""
    if SCOPE.get("hasProbes"):
        os.environ["ASSAY_TEST_FILE"] = os.path.realpath(file) if file else ""


def start_report(runner):
    """None inside a test: what a test spawns or runs reports nothing."""
    folder = os.environ.pop("ASSAY_EVENTS", None)
    if not folder:
        return None
    # A shim would put the variable back for a test that hands on nothing but its PATH.
    if "PATH" in os.environ:
        entries = os.environ["PATH"].split(os.pathsep)
        os.environ["PATH"] = os.pathsep.join(entry for entry in entries if not entry.startswith(HOOKS))
    return Report(folder, runner)


def note_subtest(parts, label, status, message):
    """Adds to `parts`, the facts of a test about its subtests, so that one failure or skip cannot hide another."""
    if status == "skipped":
        parts["skippedParts"] = parts.get("skippedParts", 0) + 1
    elif status == "failed":
        # An object's address differs from run to run.
        kind = re.sub(r"0x[0-9a-f]+", "0x", label)[:FAULT_LIMIT]
        parts.setdefault("faults", []).append({"kind": kind, "text": message[:FAULT_LIMIT]})


class Report:
    def __init__(self, folder, runner):
        self._folder = folder
        name = "%d-%s.jsonl" % (time() * 1000, os.urandom(8).hex())
        self._file = open(os.path.join(folder, name), "x", encoding="utf-8", buffering=1)
        self._write(event="start", runner=runner)

    def loading(self, file):
        self._write(event="loading", file=file)

    def test(self, message=None, **test):
        test["message"] = message and message[:MESSAGE_LIMIT]
        self._write(event="test", **{key: value for key, value in test.items() if value is not None})

    def canary(self):
        """Call it when the project's code has loaded, and again after the last test."""
        for what in disarmed():
            self._write(event="disarmed", what=what)

    def close(self, whole):
        if whole:
            self._write(event="end")
        self._file.close()
        os.environ["ASSAY_EVENTS"] = self._folder

    def _write(self, **event):
        self._file.write(dumps(event) + "\n")
