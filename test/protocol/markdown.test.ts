import fc from "fast-check";
import type { Nodes } from "mdast";
import { fromMarkdown } from "mdast-util-from-markdown";
import { expect, test } from "vitest";
import { code } from "../../src/protocol/columns.ts";
import { markdown } from "../../src/protocol/markdown.ts";

const nodesOf = (node: Nodes): Nodes[] => [
  node,
  ...("children" in node ? node.children.flatMap(nodesOf) : []),
];

function nodesFor(text: string) {
  const lines = [
    { text: "Verdict" },
    { text: `Name ${code(text)}`, depth: 1 },
    { text, depth: 2 },
    { text, depth: 3, block: "diff" as const },
  ];
  return nodesOf(fromMarkdown(markdown(lines)));
}

test("no text becomes markup, a link, a mention or a table", () => {
  const pieces = [
    "<img src=x>",
    "![a](b)",
    "[a](b)",
    "@team",
    "#12",
    "https://example.com",
    "www.example.com",
    "|",
    "(",
    ")",
    '"',
    ":",
    "`",
    "```",
    "\n",
    " ",
    "*",
    "_",
    "# ",
    "- ",
    "\\",
    "a",
    "\u001b[31m",
    "&#64;a",
  ];
  const texts = fc.array(fc.constantFrom(...pieces), { maxLength: 8 }).map((parts) => parts.join(""));
  fc.assert(
    fc.property(texts, (text) => {
      const nodes = nodesFor(text);
      const prose = nodes.flatMap((node) => (node.type === "text" ? node.value : [])).join(" ");
      expect(
        nodes.filter(
          ({ type }) => !/^(root|heading|paragraph|list|listItem|text|inlineCode|code)$/.test(type),
        ),
      ).toEqual([]);
      expect(prose).not.toMatch(/[@|]|#\d|<[a-z]|:\/\/|www\./);
    }),
    { numRuns: 200 },
  );
});

test.each([
  ["It starts with '#!/usr/bin/env node'.", "It starts with '#!/usr/bin/env node'."],
  ["It starts with `#!/usr/bin/env node`.", "It starts with `#!/usr/bin/env node`."],
  ["It takes a <category>.", "It takes a `<category>`."],
  ['It prints "<category>: $<total>", sorted', 'It prints "`<category>: $<total>`", sorted'],
  ["Run add <file name> (see #12), then f(<x>).", "Run add `<file name>` (see `#12`), then `f(<x>)`."],
  ["Ask @a, @b or @c: 1 < 2 > 0", "Ask `@a`, `@b` or `@c`: 1 < 2 > 0"],
  ['It says "Total:" first', 'It says "Total:" first'],
])("%j reads as it was written", (text, written) => {
  expect(markdown([{ text: "Criteria" }, { text }])).toBe(`### Criteria\n\n${written}\n`);
});

test("a name and a diff come through whole", () => {
  const text = "keeps `a` and ``` <b> apart";

  expect(nodesFor(text)).toEqual(
    expect.arrayContaining([
      expect.objectContaining({ type: "inlineCode", value: text }),
      expect.objectContaining({ type: "code", value: text }),
    ]),
  );
});

test("a huge receipt fits a comment and says that it was cut", () => {
  const text = markdown(Array.from({ length: 500 }, () => ({ text: "*x* ".repeat(5000), depth: 1 })));

  expect(text.length).toBeLessThan(65_536);
  expect(text).toMatch(/\d+ more entries are left out/);
});
