import { expect, test } from "vitest";
import { loadBacklog } from "../../../src/milestone/backlog.ts";
import { digestsOf, withOwnerEdits } from "../../../src/milestone/commands/intake.ts";
import { packet } from "../scene.ts";

const file = ".assay/tasks/a.yaml";
const record = (text: string) => ({
  ".assay/record.yaml": `entries: [{ id: R1, version: 1, type: requirement, text: ${text}, status: approved }]`,
});
const pinning = (version: number, fields = {}) =>
  packet("a", { record_refs: [{ id: "R1", version }], ...fields });
const branch = { ...record("One"), ...pinning(1), ...packet("b") };

/** The Owner's working files over a branch on which `a` is verified. */
const taking = (working) =>
  withOwnerEdits({
    branch,
    working,
    seen: digestsOf(branch),
    verified: loadBacklog(pinning(1)).packets,
    launched: [file],
  });

test("an edit to a verified packet is not taken, and is offered again", () => {
  const { sources, seen, warnings } = taking({ ...branch, ...pinning(1, { constraints: ["New"] }) });
  expect([sources, seen, warnings.length]).toEqual([branch, digestsOf(branch), 1]);
});

test("a changed entry and its new pin are taken together", () => {
  expect(taking({ ...branch, ...record("Two"), ...pinning(2) }).sources[file]).toBe(pinning(2)[file]);
});

test("a deleted packet drops its task, unless every packet is gone", () => {
  expect(Object.keys(taking({ ...record("One"), ...pinning(1) }).sources)).not.toContain(
    ".assay/tasks/b.yaml",
  );
  expect(taking(record("One")).sources).toEqual(branch);
});
