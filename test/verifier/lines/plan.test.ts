import { expect, test } from "vitest";
import { overlayFor } from "../../../src/verifier/lines/plan.ts";

test.each([
  ["LF", "a\nb\nc\n", "a\nx\ny\nc\n"],
  ["CRLF and a byte-order mark", "\uFEFFa\r\nb\r\nc\r\n", "\uFEFFa\r\nx\r\ny\r\nc\r\n"],
  ["one CRLF elsewhere", "a\r\nb\nc\n", "a\r\nx\ny\nc\n"],
  ["one CRLF on its line", "a\nb\r\nc\n", "a\nx\r\ny\r\nc\n"],
])("a breakage changes only its own span of a file saved with %s", (_, saved, broken) => {
  const sources = ["a.sh", "b.sh"].map((path) => ({
    path,
    text: "a\nb\nc\n",
    saved,
    mode: 0o755,
    lines: [],
    overlooked: [],
  }));
  const splices = [{ path: "b.sh", start: 2, end: 3, text: "x\ny" }];
  expect(overlayFor(sources, { id: "", tried: "", splices })).toEqual([
    { path: "b.sh", bytes: Buffer.from(broken), mode: 0o755 },
  ]);
});
