import { expect, test } from "vitest";
import { rustTestItems, spliceRustTests } from "../../../src/verifier/change/code.ts";
import { loadGrammars } from "../../../src/verifier/syntax.ts";

await loadGrammars(["lib.rs"]);

const squeezed = (text: string) => text.replace(/\s+/g, " ").trim();

test.each([
  '#[cfg(test)]\nmod tests { fn a() { f("}", \'}\', r#"}"}"#); /* } */ } // }\n}',
  "/// Docs.\n#[ignore]\n#[tokio::test]\nasync fn a() {}",
  "#[cfg(all(test, unix))] mod tests;",
  "#[cfg(test)] use a::{b, c};",
])("finds the whole of %j", (item) => {
  expect(rustTestItems(`#![allow(a)]\nfn before<'a>() {}\n${item}\nfn after() {}`)).toEqual([item]);
});

test("code that is not under test is no test item", () => {
  expect(rustTestItems('#[cfg(not(test))] fn a() {}\n// #[test]\nconst A: &str = "#[test]";')).toEqual([]);
});

test("tests go back into the module that they came from", () => {
  const donor = "mod a { fn old() {} #[test] fn t() { old } } mod gone { #[test] fn u() {} }";
  const code = "pub mod a { fn new() {} #[test] fn t() { new } } #[test] fn extra() {}";
  expect(squeezed(spliceRustTests(code, donor))).toBe("pub mod a { fn new() {} #[test] fn t() { old } }");
});

test.each([
  "fn a( {\n#[test] fn t() { assert!(kept); }",
  "fn a() {\n#[cfg(test)] mod tests { #[test] fn t() { assert!(kept); } }",
  "#[test] novel fn t() { assert!(kept); }",
  "#[cfg(test)] mod tests { fn a() { @ ) } #[test] fn t() { assert!(kept); }",
  "impl { ] #[test] fn t() { assert!(kept); }",
])("a test is still found in %j, which does not parse", (text) => {
  expect(rustTestItems(text).join()).toContain("assert!(kept)");
});
