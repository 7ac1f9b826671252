"""Reports each unittest test once, with its subtests, whichever runner drives it."""

import atexit
import sys
from functools import wraps
from os import getpid
from os.path import abspath, isfile, join
from traceback import format_exception_only

from assay_events import SCOPE, UNTIL_FAILURE, enter_file, is_selected, note_subtest, start_report

# unittest leaves the frames of such a module out of tracebacks.
__unittest = True

PRECEDENCE = ["skipped", "passed", "failed"]


def install(unittest):
    recorder = Recorder()
    atexit.register(recorder.close)
    around(unittest.TestLoader, "_get_module_from_name", recorder.load)
    around(unittest.TestLoader, "loadTestsFromName", recorder.load)
    around(unittest.TestResult, "startTestRun", recorder.start_run)
    around(unittest.TestSuite, "run", recorder.run_suite)


def around(owner, name, hook):
    """`hook` gets a function that makes the original call, then that call's arguments."""
    original = getattr(owner, name, None)
    if original:
        wrapper = lambda *args, **named: hook(lambda: original(*args, **named), *args, *named.values())
        setattr(owner, name, wraps(original)(wrapper))


class Recorder:
    """Follows one result at a time. Any other belongs to a test that runs tests of its own."""

    def __init__(self):
        self.report = None
        self.pid = None
        self.result = None
        self.running = {}
        self.parts = {}
        self.module_files = {}
        self.whole = True

    def is_idle(self):
        """Opens the report. There is none under pytest, and a forked worker leaves it to its parent."""
        if not self.report:
            self.report, self.pid = start_report("unittest"), getpid()
        return self.report and self.pid == getpid() and self.result is None

    def close(self):
        if self.report and self.pid == getpid():
            self.flush()
            self.report.close(self.whole and self.result is None)
        self.report = self.result = None

    def load(self, proceed, _loader, name, *_):
        if not self.is_idle():
            return proceed()
        file = find_module(name)
        # The loader names a module that failed by its whole name or by one part of it.
        self.module_files.update(dict.fromkeys([name, *name.split(".")], file))
        self.whole = False
        self.report.loading(file)
        loaded = proceed()
        if self.report:
            self.report.loading(None)
        self.whole = True
        return loaded

    def start_run(self, proceed, result):
        if self.is_idle():
            self.follow(result)
        return proceed()

    def run_suite(self, proceed, suite, result, *_):
        is_unannounced = self.is_idle()
        if is_unannounced:
            self.follow(result)
        if self.result is result and "files" in SCOPE:
            suite._tests = [test for test in suite if self.is_wanted(test)]
        outcome = proceed()
        if is_unannounced:
            self.finish(result, interrupted=False)
        return outcome

    def is_wanted(self, test):
        return not hasattr(test, "id") or is_selected(self.describe(test).get("file"))

    def follow(self, result):
        self.result = result
        self.report.canary()
        # One failure must not hide the other results.
        result.failfast = UNTIL_FAILURE
        if hasattr(result, "_assay_followed"):
            return
        result._assay_followed = True
        listeners = {
            "addSuccess": lambda test: self.note(test, "passed"),
            "addFailure": self.note_error,
            "addError": self.note_error,
            "addSkip": lambda test, _reason: self.note(test, "skipped"),
            "addExpectedFailure": lambda test, _error: self.note(test, "skipped"),
            "addUnexpectedSuccess": lambda test: self.note(test, "failed", "It was expected to fail."),
            "addSubTest": lambda test, part, error: self.note_error(part, error) if error else self.note(test, "passed"),
            "startTest": lambda test: SCOPE.get("hasProbes") and enter_file(self.describe(test).get("file")),
            "stopTest": lambda _test: (enter_file(None), self.flush()),
            # Runners call it from a `finally`, so also when a fixture exits.
            "stopTestRun": lambda: self.finish(result, interrupted=is_exiting()),
        }
        for name, listener in listeners.items():
            self.listen(result, name, listener)

    def listen(self, result, name, listener):
        """On the object, so that neither a subclass nor a patch to the class comes between."""

        def hook(proceed, *arguments):
            if self.result is result and self.pid == getpid():
                listener(*arguments)
            return proceed()

        around(result, name, hook)

    def finish(self, result, interrupted):
        if self.result is result:
            self.report.canary()
            self.whole = not (interrupted or getattr(result, "shouldStop", False))
            self.result = None
            self.close()

    def note_error(self, test, error):
        message = "".join(format_exception_only(error[0], error[1]))
        subtest = test._subDescription() + " " if hasattr(test, "_subDescription") else ""
        self.note(test, "failed", subtest + message)

    def note(self, test, status, message=None):
        if hasattr(test, "_subDescription"):
            note_subtest(self.parts.setdefault(test.test_case.id(), {}), test._subDescription(), status, message)
            test = test.test_case
        known = self.running.get(test.id())
        if not known or PRECEDENCE.index(status) > PRECEDENCE.index(known["status"]):
            facts = dict(self.describe(test), status=status, message=message)
            if status != "failed":
                facts.pop("loadFailure", None)
            self.running[test.id()] = facts

    def flush(self):
        for name, test in self.running.items():
            self.report.test(**test, **self.parts.pop(name, {}))
        self.running.clear()

    def describe(self, test):
        kind = type(test)
        if kind.__module__ == "unittest.loader":
            file = self.module_files.get(test._testMethodName)
            return {"file": file, "path": [] if file else [test._testMethodName], "loadFailure": True}
        if kind.__name__ == "_ErrorHolder":
            return describe_fixture(test.id())
        method = getattr(test, "_testMethodName", "")
        if not test.id().endswith("." + method):
            return {"path": [test.id()]}
        file = file_of(kind.__module__)
        code = getattr(getattr(kind, method, None), "__code__", None)
        line = code.co_firstlineno if code and abspath(code.co_filename) == file else None
        return {"file": file, "line": line, "path": [kind.__qualname__, method]}


def is_exiting():
    return sys.exc_info()[0] in (SystemExit, KeyboardInterrupt)


def describe_fixture(description):
    """From "setUpClass (package.module.Class)" or "setUpModule (package.module)"."""
    step, _, owner = description.rstrip(")").partition(" (")
    module, _, name = owner.rpartition(".") if step.endswith("Class") else (owner, "", "")
    return {"file": file_of(module), "path": [name, step] if name else [step], "loadFailure": True}


def file_of(module):
    file = getattr(sys.modules.get(module), "__file__", None)
    return file and abspath(file)


def find_module(name):
    """The file behind "package.module.Class.test", found without importing anything."""
    parts = name.split(".")
    stems = (join(folder, *parts[:length]) for length in range(len(parts), 0, -1) for folder in sys.path)
    files = (file for stem in stems for file in (stem + ".py", join(stem, "__init__.py")))
    return next((abspath(file) for file in files if isfile(file)), None)
