import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { testWith } from "../support/installed.ts";
import { scratchFolder } from "../support/scratch.ts";
import { scenario } from "../verifier/scenario.ts";

testWith("cargo", "--version")(
  "downloaded crates compile once, the project's own every time, and what a change leaves in target/ is gone",
  async () => {
    const log = join(scratchFolder(), "log");
    const asserting = (name: string, call: string) => `#[test]\nfn ${name}() { assert_eq!(${call}, 1); }\n`;
    const spoils = "test ! -e spoils || for file in target/debug/deps/libitoa*; do echo > $file; done";
    const base = {
      "Cargo.toml":
        '[package]\nname = "calc"\nversion = "0.1.0"\nedition = "2021"\n[dependencies]\nitoa = "=1.0.11"\n',
      "src/lib.rs": "pub fn one() -> usize { itoa::Buffer::new().format(10).len() }\n",
      "tests/old.rs": asserting("halves", "calc::one().min(1)"),
    };
    const run = `cargo test 2>>"${log}"; code=$?; ${spoils}; exit $code`;
    const project = await scenario(base, { check: { run } });
    const verdict = await project.verify({
      spoils: "",
      "src/lib.rs": base["src/lib.rs"].replace("10", "1"),
      "tests/digit.rs": asserting("counts", "calc::one()"),
    });
    const said = readFileSync(log, "utf8");
    expect(verdict, said).toMatchObject({ outcome: "pass", witnesses: [{ origin: "change" }] });
    expect(said.match(/Compiling itoa/g)).toHaveLength(1);
    expect(said.match(/Compiling calc/g)).toHaveLength(project.timesRun(run));
  },
);
