/** One of several things that a test found wrong. Its `kind` is the same wherever it is found again. */
export interface Fault {
  kind: string;
  text: string;
}

export interface TestResult {
  /** Unique in its report, and the same in every checkout and when other tests are added. */
  id: string;
  /** For people: the test's own name behind those of its suites, without the file. */
  name: string;
  status: "passed" | "failed" | "skipped";
  /** Relative to the checkout's root, with forward slashes. */
  file?: string;
  line?: number;
  message?: string;
  /** No test, but a file or package that failed to load or compile. */
  loadFailure?: boolean;
  /** Its failure kept the tests whose ids start with this from running. */
  blocks?: string;
  /** With more of any kind than on the base, its failure is a new one. */
  faults?: Fault[];
  /** How many of its subtests were skipped. With more than on the base, a part of it is gone. */
  skippedParts?: number;
}

/** A part of a suite. A test outside it that a report lacks is neither gone nor left unrun. */
export interface Scope {
  /** The test files, from the checkout's root. Some others may run too. */
  files?: string[];
  /** The run may stop at its first failure. */
  untilFailure?: boolean;
}

interface Heard {
  runners: string[];
  tests: TestResult[];
  disarmed?: string[];
  /** No test file shared its loaded code with another, but for those of one Go package. */
  isolated?: boolean;
}

/** What the runners behind one command reported. With no `scope`, they ran the whole suite. */
export type Report = {
  scope?: Scope;
} /** No runner reported anything. `unheard` is a known one that ran all the same, as the output shows. */ & (
  | { state: "none"; unheard?: string }
  | ({ state: "whole" } & Heard)
  /** Cut short, malformed or too large. `tests` are those that could still be read. */
  | ({ state: "broken"; problem: string } & Heard)
);
