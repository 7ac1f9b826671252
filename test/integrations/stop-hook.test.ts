import { parse } from "jsonc-parser";
import { expect, test } from "vitest";
import { agentNamed, withHook, withoutHook } from "../../src/integrations/stop-hook.ts";

const claude = agentNamed("Claude Code");
const command = "assay hook run claude -C '/my project'";
const theirs = '{ "hooks": [{ "type": "command", "command": "say done" }] }';
const plain = `{\n  "permissions": { "allow": ["Bash(ls)"] }\n}\n`;

test.each([
  ["other settings", plain],
  ["CRLF and a byte-order mark", `\ufeff${plain.replaceAll("\n", "\r\n")}`],
  ["tabs", plain.replace("  ", "\t")],
  ["another stop hook", `{\n    "hooks": {\n        "Stop": [\n            ${theirs}\n        ]\n    }\n}`],
  ["comments", `// Mine\n{\n  /* why */\n  "model": "opus" // the best\n}\n`],
  ["a trailing comma", `{\n  "model": "opus",\n}\n`],
])("a file with %s gets the hook once, and is as it was after removal", (_, before) => {
  const installed = withHook(before, claude, command);

  expect(parse(installed.trimStart()).hooks.Stop.at(-1).hooks).toEqual([
    { type: "command", command, timeout: 1800 },
  ]);
  expect(withHook(installed, claude, command)).toBe(installed);
  expect(withoutHook(installed, claude)).toBe(before);
});

test("Cursor's hooks are a flat list in a file with a version, and its other hooks stay", () => {
  const cursor = agentNamed("cursor");
  const own = { type: "command", command: "assay hook run cursor -C /here", timeout: 1800 };
  const settings = { version: 1, hooks: { stop: [{ command: "say done" }] } };
  const before = JSON.stringify(settings, null, 2);

  const installed = withHook(before, cursor, own.command);

  expect(parse(installed).hooks.stop).toEqual([{ command: "say done" }, own]);
  expect(withoutHook(installed, cursor)).toBe(before);
  for (const bare of ["", "{}"])
    expect(parse(withHook(bare, cursor, own.command))).toEqual({ version: 1, hooks: { stop: [own] } });
});

test("the new lines follow the file's indentation and line ends", () => {
  expect(withHook('{\r\n\t"a": 1\r\n}', claude, command)).toContain(
    '1,\r\n\t"hooks": {\r\n\t\t"Stop": [\r\n',
  );
});

test("a new file is laid out as plain JSON, and holds nothing after removal", () => {
  const installed = withHook("", claude, command);

  expect(installed).toBe(`${JSON.stringify(JSON.parse(installed), null, 2)}\n`);
  expect(JSON.parse(withoutHook(installed, claude))).toEqual({});
});

test("installing from a new place replaces the old command", () => {
  const moved = "other hook run claude -C /new";

  expect(withHook(withHook(plain, claude, command), claude, moved)).toBe(withHook(plain, claude, moved));
});

test("removal spares a hook and a comment that were put beside Assay's", () => {
  const settings = `{"hooks": {"Stop": [{"hooks": [{"command": "${command}"}, /* mine */ {"command": "b"}]}]}}`;

  expect(withoutHook(settings, claude)).toBe(
    '{"hooks": {"Stop": [{"hooks": [ /* mine */ {"command": "b"}]}]}}',
  );
});

test.each([
  ['{\n"a": }', "line 2 is not valid JSON"],
  ["[]", "no JSON object"],
  ['{"hooks": []}', '"hooks" is not an object'],
  ['{"hooks": {"Stop": {}}}', '"Stop" is not an array'],
  ['{"hooks": {}, "hooks": {}}', "more than once"],
])("%j is refused with the cause", (settings, cause) => {
  expect(() => withHook(settings, claude, command)).toThrow(cause);
});
