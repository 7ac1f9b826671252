import { fromMarkdown } from "mdast-util-from-markdown";
import { expect, test } from "vitest";
import { forInputBox, withoutMarkdown } from "../../../src/editor/text.ts";

test("text in a tooltip or a confirmation reads as written, with no link, image or HTML", () => {
  const text =
    "# <command:assay.stop?> [a](command:assay.stop) ![b](c) <b>&amp;</b> `d` *e* \\ https://example.com";
  const markdown = withoutMarkdown(`    ${text}\n\n`);

  expect(fromMarkdown(markdown).children).toMatchObject([
    { type: "paragraph", children: [{ type: "text", value: text }] },
  ]);
  expect(markdown).not.toContain("://");
});

test("a question in an input box reads as written, with no link or icon", () => {
  const question = "Should $(pwd) be [kept](command:assay.stop)?";
  expect(forInputBox(question)).not.toMatch(/[$\]]\(/);
  expect(forInputBox(question).replaceAll("\u200b", "")).toBe(question);
});
