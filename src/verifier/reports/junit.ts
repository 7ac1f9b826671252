import { SaxesParser } from "saxes";
import type { Chunks } from "./report.ts";
import { messageLimit, type RawTest, type Reading } from "./report.ts";

type Attributes = Record<string, string | undefined>;

export async function readJunit(chunks: Chunks): Promise<Reading> {
  const document = new JunitDocument();
  const parser = new SaxesParser();
  let problem: string | undefined;
  parser.on("opentag", ({ name, attributes }) => document.open(name, attributes));
  parser.on("closetag", ({ name }) => document.close(name));
  parser.on("text", (text) => document.text(text));
  parser.on("cdata", (text) => document.text(text));
  parser.on("error", ({ message }) => {
    problem ??= `The JUnit report is cut short or malformed (${message.replace(/\.$/, "")}).`;
  });
  let started = false;
  for await (const chunk of chunks) {
    // Scripts often leave a blank line above the declaration, and runners copy terminal codes into messages.
    const text: string = (started ? chunk : chunk.trimStart()).replaceAll("\u001b", "");
    started ||= text !== "";
    parser.write(text);
    if (problem) break;
  }
  parser.close();
  return { runner: "junit", tests: document.tests, problem: problem ?? document.contradiction() };
}

class JunitDocument {
  readonly tests: RawTest[] = [];
  private readonly suites: Attributes[] = [];
  private countsFailures = false;
  private current: RawTest | undefined;
  /** The test whose failure element is open. */
  private failing: RawTest | undefined;
  /** The test whose output element is open. */
  private printing: RawTest | undefined;

  open(tag: string, attributes: Attributes): void {
    if (tag === "system-out" || tag === "system-err") this.printing = this.current;
    if (tag === "testsuite" || tag === "testsuites") {
      this.countsFailures ||= Number(attributes.failures) > 0 || Number(attributes.errors) > 0;
    }
    if (tag === "testsuite") this.suites.push(attributes);
    else if (tag === "testcase") this.current = this.add(attributes);
    else if (tag === "skipped" && this.current?.status === "passed") this.current.status = "skipped";
    else if (tag === "failure" || tag === "error") this.fail(attributes);
  }

  close(tag: string): void {
    this.printing = undefined;
    if (tag === "testsuite") this.suites.pop();
    else if (tag === "testcase") this.current = undefined;
    else if (tag === "failure" || tag === "error") this.failing = undefined;
  }

  text(text: string): void {
    const test = this.printing;
    // CTest and Meson say only that it failed.
    if (test?.status === "failed" && /^(Failed)?$/.test(test.message ?? ""))
      test.message = (text.match(/^.*(fail|error|assert|expect).*/gim)?.join("\n") ?? "").slice(
        0,
        messageLimit,
      );
    if (this.failing) this.failing.message ||= text.trim().slice(0, messageLimit);
  }

  contradiction(): string | undefined {
    if (!this.countsFailures || this.tests.some(({ status }) => status !== "passed")) return undefined;
    return "The JUnit report counts failures but names no test that failed.";
  }

  private add({ name, classname, file, line, status }: Attributes): RawTest {
    const names = [...this.suites.map((suite) => suite.name), classname, name];
    const test: RawTest = {
      path: names.flatMap((part, index) => (part && part !== names[index - 1] ? part : [])),
      status: /^(notrun|skipped|disabled)$/i.test(status ?? "") ? "skipped" : "passed",
      file: file ?? this.suites.at(-1)?.file,
      line: Number(line) || undefined,
    };
    if (/^(fail|failed|failure|error)$/i.test(status ?? "")) test.status = "failed";
    this.tests.push(test);
    return test;
  }

  private fail({ message }: Attributes): void {
    // Outside any test case, it is the suite that could not run.
    this.failing = this.current ?? Object.assign(this.add({}), { loadFailure: true });
    this.failing.status = "failed";
    this.failing.message ||= message?.slice(0, messageLimit);
  }
}
