import { expect, test } from "vitest";
import { parseConfig } from "../../src/contract/config.ts";
import { parsePacket } from "../../src/milestone/packet/packet.ts";
import { parseRecord } from "../../src/milestone/record.ts";

const packet = (item: string) =>
  parsePacket("a.yaml", `task_id: a\nobjective: Do it\ninputs: src\nacceptance_criteria:\n  - ${item}\n`);
const refused = (line: number, advice: string) => ({
  problems: [{ line, message: expect.stringContaining(advice) }],
});

test.each([
  "Bug #12 is gone (check: test)",
  "Bug  #12 is gone",
  "Lines that start with # are skipped",
  "It is gone (check: test) #12 too",
  "It is gone.  # (check: test)",
  "Colour: red or #f00",
  "&nbsp is decoded",
  "#12 is gone",
])("the criterion %j must be quoted", (item) => {
  expect(packet(item)).toMatchObject(refused(5, "in quotes"));
});

test("a sentence that wraps before an issue's number must be quoted", () => {
  expect(packet("It mends\n    #12 for good")).toMatchObject(refused(6, "in quotes"));
});

test.each([
  ['"Bug #12 is gone" # why', "Bug #12 is gone"],
  ["It is gone  # why", "It is gone"],
  ["It is gone (check: test) # why", "It is gone"],
  ["C# and issue#12 stay\n  # - not this", "C# and issue#12 stay"],
])("the criterion %j is read whole", (item, text) => {
  expect(packet(item)).toMatchObject({ value: { criteria: [{ text }] } });
});

test("an entry of the record is not cut short", () => {
  const record =
    "entries:\n  - id: D1 # first\n    text: Follow RFC #7\n    type: decision\n    status: approved";
  expect(parseRecord(record)).toMatchObject(refused(3, "in quotes"));
});

test.each([
  ['a: grep -q "x # y" file', ":2: YAML drops"],
  ["a: mocha --grep #smoke", ":2: YAML drops"],
  ["a: echo done: yes", "put all of it in quotes"],
  ["a: b\n  a: c", ":3: This is not valid YAML: This key is given twice"],
  ["a: b\n---\nprotect: c", ":3: This is not valid YAML: A second YAML document"],
])("the check %j is refused", (check, message) => {
  expect(() => parseConfig(`checks:\n  ${check}`)).toThrow(message);
});

test.each([" # it's quick", " #quick", "  # see #12"])("the comment %j may follow a command", (comment) => {
  expect(parseConfig(`checks: # all\n  a: npm test${comment}`).checks).toMatchObject([{ run: "npm test" }]);
});

test("a file pasted with its code fence says so", () => {
  expect(() => parseConfig("\n```yaml\nsetup: a\n```")).toThrow(":2: This is a Markdown code block");
});
