const { startReport } = require("./events.cjs");

module.exports = class AssayReporter {
  files = 0;

  onRunStart() {
    this.report = startReport("jest", true);
  }

  onTestStart({ path }) {
    this.report.loading(path);
  }

  onTestCaseResult() {
    this.report.loading(null);
  }

  onTestResult({ path: file, context }, { testResults, testExecError, failureMessage, assay }) {
    if (!assay?.calledOff.length) this.files++;
    const { displayName } = context.config;
    // Several projects may run the same file.
    const project = displayName ? [displayName.name ?? displayName] : [];
    for (const { ancestorTitles, title, status, failureMessages, location } of testResults) {
      const names = [...ancestorTitles, title];
      if (status === "pending" && assay?.calledOff.includes(names.join("\n"))) continue;
      // A `test.failing` that passes has shown only that its body still fails.
      const held = status === "passed" && !assay?.expectedToFail.includes(names.join("\n"));
      this.report.test({
        path: [...project, ...names],
        file,
        line: location?.line,
        status: status === "failed" ? status : held ? "passed" : "skipped",
        error: failureMessages?.[0],
      });
    }
    if (testExecError) {
      const error = testExecError.message || failureMessage;
      this.report.test({ path: project, file, status: "failed", loadFailure: true, error });
    }
    for (const what of assay?.disarmed ?? []) this.report.disarmed(what);
    this.report.loading(null);
  }

  onRunComplete(_contexts, { numTotalTestSuites }) {
    // `--bail` completes a run that has files left.
    if (this.files >= numTotalTestSuites) this.report.end();
  }
};
