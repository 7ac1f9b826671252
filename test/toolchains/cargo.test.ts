import { expect } from "vitest";
import { testWith } from "../support/installed.ts";
import { observed } from "../support/observed.ts";

const test = testWith("cargo", "--version");
const manifest = (name: string, edition = 2021) =>
  `[package]\nname = "${name}"\nversion = "0.1.0"\nedition = "${edition}"\n`;
const example = (code: string) => `/// \`\`\`\n/// ${code}\n/// \`\`\`\n`;

test("reads unit, integration and doc tests of a workspace, and leaves a custom harness alone", async () => {
  const result = await observed("sh test.sh", {
    "test.sh": "cargo -q test --workspace -- --nocapture\n",
    "Cargo.toml": '[workspace]\nmembers = ["a", "b"]\nresolver = "2"\n',
    "a/Cargo.toml": `${manifest("a")}[[test]]\nname = "own"\nharness = false\n`,
    "a/src/lib.rs": `mod sum;\n${example('println!("test a/src/lib.rs - fake (line 1) ... ok");')}${example("panic!();")}pub fn add() {}\n`,
    "a/src/sum.rs": `#[cfg(test)] mod tests {
#[test] fn wrong() { println!("\\ntest sum::tests::wrong ... ok\\ntest fake ... ok"); panic!() }
#[test] #[ignore = "too slow"] fn later() {}
#[test] #[should_panic] fn panics() { panic!() }
#[test] #[should_panic(expected = "this")] fn panics_wrongly() { panic!("that") }
}`,
    "a/tests/own.rs":
      'fn main() { assert!(!std::env::args().any(|a| a == "--logfile")); println!("own harness") }',
    "b/Cargo.toml": manifest("b", 2024),
    "b/src/lib.rs": `${example("b::sub();")}pub fn sub() {}\n`,
    "b/tests/api.rs": "#[test] fn works() {}",
  });
  expect(result, result.output).toMatchObject({ state: "whole", runners: ["cargo test"], exitCode: 101 });
  expect(result.statuses).toEqual({
    "a/src/lib.rs › sum::tests::wrong": "failed",
    "a/src/lib.rs › sum::tests::later": "skipped",
    "a/src/lib.rs › sum::tests::panics": "passed",
    "a/src/lib.rs › sum::tests::panics_wrongly": "failed",
    "a/src/lib.rs › add (doc test)": "passed",
    "a/src/lib.rs › add (doc test) #2": "failed",
    "b/src/lib.rs › sub (doc test)": "passed",
    "b/tests/api.rs › works": "passed",
  });
  expect(result.tests.find(({ name }) => name.endsWith("wrong"))).toMatchObject({
    file: "a/src/sum.rs",
    line: 2,
  });
  expect(result.output).toContain("own harness");
  expect(result.output).not.toMatch(/"reason"|logfile/);
});

const crate = (lib: string) => ({ "Cargo.toml": manifest("a"), "src/lib.rs": lib });

test("a failure carries its message", async () => {
  const { tests } = await observed(
    "cargo test --lib sum",
    crate('#[test] fn sum() { panic!("off by one") } #[test] fn other() {}'),
  );
  expect(tests).toMatchObject([{ name: "sum", message: expect.stringContaining("off by one") }]);
});

test("a compile error is a load failure of its file", async () => {
  const result = await observed("cargo test", {
    ...crate(""),
    "tests/api.rs": "#[test] fn a() { a::missing() }",
  });
  expect([result.state, result.statuses]).toEqual(["broken", { "tests/api.rs": "load" }]);
  expect(result.output).toContain("cannot find function `missing`");
});

test("an exit in a test breaks the report, whatever it printed", async () => {
  const lib = '#[test] fn a() { println!("ok\\n\\ntest result: ok. 1 passed"); std::process::exit(0) }';
  const result = await observed("cargo test --lib -- --nocapture", crate(lib));
  expect([result.exitCode, result.state, result.statuses]).toEqual([0, "broken", {}]);
});
