"""A pytest plugin that reports each test once, with its setup, subtests and teardown."""

import os

import pytest
from _pytest.reports import CollectReport
from assay_events import SCOPE, UNTIL_FAILURE, enter_file, is_selected, note_subtest, start_report


@pytest.hookimpl(hookwrapper=True)
def pytest_load_initial_conftests(early_config):
    report = start_report("pytest")
    if report:
        recorder = Recorder(report, str(early_config.rootpath))
        early_config.pluginmanager.register(recorder, "assay-recorder")
        early_config.add_cleanup(recorder.close)
    outcome = yield
    if report and outcome.excinfo:
        error = outcome.excinfo[1]
        file = str(getattr(error, "path", "conftest.py"))
        report.test(path=[], file=file, status="failed", loadFailure=True, message=str(error))


@pytest.hookimpl(tryfirst=True)
def pytest_make_collect_report(collector):
    """A file that is not selected is never imported. xdist's workers collect, and have no recorder."""
    config = collector.config
    is_observed = config.pluginmanager.has_plugin("assay-recorder") or hasattr(config, "workerinput")
    if is_observed and isinstance(collector, pytest.Module) and not isinstance(collector, pytest.Package):
        if not is_selected(str(getattr(collector, "path", None) or collector.fspath)):
            return CollectReport(collector.nodeid, "passed", None, [])
    return None


if SCOPE.get("hasProbes"):

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_protocol(item):
        enter_file(str(getattr(item, "path", None) or item.fspath))

    @pytest.hookimpl(hookwrapper=True)
    def pytest_fixture_setup(fixturedef):
        """A fixture that outlasts its file may serve any other."""
        file = os.environ.get("ASSAY_TEST_FILE")
        if fixturedef.scope in ("session", "package"):
            enter_file(None)
        yield
        enter_file(file)


class Recorder:
    def __init__(self, report, root):
        self.report = report
        self.root = root
        self.running = {}
        self.parts = {}
        self.whole = True

    def close(self):
        for test in self.running.values():
            self.report.test(**test)
        self.report.close(self.whole)

    def pytest_sessionstart(self, session):
        self.whole = False
        # One failure must not hide the other results. The exit code still tells of it.
        session.config.option.continue_on_collection_errors = True
        session.config.option.maxfail = int(UNTIL_FAILURE)

    def pytest_collectstart(self, collector):
        if isinstance(collector, pytest.Module):
            self.report.loading(self.identify(collector.nodeid)["file"])

    def pytest_collectreport(self, report):
        self.report.loading(None)
        if report.failed:
            message = report.longreprtext[-1000:]
            self.report.test(status="failed", loadFailure=True, message=message, **self.identify(report.nodeid))
        elif report.skipped:
            self.report.test(status="skipped", **self.identify(report.nodeid))

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtestloop(self):
        self.report.canary()
        outcome = yield
        self.report.canary()
        self.whole = outcome.excinfo is None

    def pytest_runtest_logreport(self, report):
        if hasattr(report, "context"):
            label = "%s %s" % (report.context.msg or "", dict(report.context.kwargs))
            note_subtest(self.parts.setdefault(report.nodeid, {}), label, report.outcome, label.strip() + " failed")
        status = status_of(report)
        if status is None or self.running.get(report.nodeid, {}).get("status") == "failed":
            return
        test = dict(self.identify(report.nodeid), status=status)
        file, line, _ = report.location
        if line is not None and os.path.normpath(os.path.join(self.root, file)) == test["file"]:
            test["line"] = line + 1
        if status == "failed":
            crash = getattr(report.longrepr, "reprcrash", None)
            test["message"] = crash.message if crash else report.longreprtext
        self.running[report.nodeid] = test

    def pytest_runtest_logfinish(self, nodeid):
        if nodeid in self.running:
            self.report.test(**self.running.pop(nodeid), **self.parts.pop(nodeid, {}))

    def identify(self, nodeid):
        file, _, rest = nodeid.partition("::")
        names, bracket, parameters = rest.partition("[")
        path = names.split("::") if rest else []
        if bracket:
            path[-1] += bracket + parameters
        return {"file": os.path.normpath(os.path.join(self.root, file)), "path": path}


def status_of(report):
    """None for a step that does not decide its test."""
    if report.failed:
        return "failed"
    is_subtest = hasattr(report, "context")
    if is_subtest:
        return None
    if report.skipped or hasattr(report, "wasxfail"):
        return "skipped"
    return "passed" if report.passed and report.when == "call" else None
