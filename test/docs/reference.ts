// Writes the manual's generated pages from the definitions that Assay itself reads by.
import { Command, type Option } from "commander";
import * as z from "zod";
import manifest from "../../package.json";
import { defineProgram } from "../../src/cli/program.ts";
import { configSchema, frontMatterSchema } from "../../src/contract/config.ts";
import { userConfigSchema } from "../../src/contract/user-config.ts";
import { packetSchema } from "../../src/milestone/packet/packet.ts";
import { recordSchema } from "../../src/milestone/record.ts";

const notice =
  "<!-- Generated. Edit the definitions, then run: ASSAY_TEST_UPDATE=1 npx vitest run test/docs -->";
const code = (text: string) => `\`${text}\``;
const sentence = (text: string) => `${text.replace(/^./, (first) => first.toUpperCase())}.`;
const page = (...blocks: string[]) => `${[notice, ...blocks].join("\n\n")}\n`;

function table(head: string[], rows: string[][]): string {
  return [head, head.map(() => "---"), ...rows]
    .map((cells) => `| ${cells.map((cell) => cell.replaceAll("|", "\\|")).join(" | ")} |`)
    .join("\n");
}

function leaves(command: Command, path: string[] = []): { name: string; command: Command }[] {
  if (command.commands.length === 0) return [{ name: path.join(" "), command }];
  return command.commands.flatMap((child) => leaves(child, [...path, child.name()]));
}

function flagRow({ flags, argChoices, description }: Option): string[] {
  return [code(argChoices ? flags.replace(/<.*>/, argChoices.join("|")) : flags), sentence(description)];
}

export function commandsPage(): string {
  const program = new Command("assay");
  defineProgram(program, () => () => {});
  const commands = leaves(program);
  const flags = new Map<string, { row: string[]; takenBy: string[] }>();
  for (const { name, command } of commands) {
    for (const row of command.options.map(flagRow)) {
      const takenBy = flags.get(row.join())?.takenBy ?? [];
      flags.set(row.join(), { row, takenBy: [...takenBy, code(name)] });
    }
  }
  return page(
    "# Commands and flags",
    "`assay COMMAND --help` prints the same for one command, and `assay --version` prints the version. " +
      "[Codes and JSON](codes.md) has the exit codes and the output.",
    "## Commands",
    table(
      ["Command", "What it does"],
      commands.map(({ name, command }) => [
        code(`${name} ${command.usage().replace("[options]", "").trim()}`.trim()),
        sentence(command.description()),
      ]),
    ),
    "## Flags of every command",
    "A flag can go before or after its command. A command that has no use for one of these ignores it, so an " +
      "alias can carry them.",
    table(["Flag", "Meaning"], program.options.map(flagRow)),
    "## Flags of some commands",
    table(
      ["Flag", "Meaning", "Commands"],
      [...flags.values()].map(({ row, takenBy }) => [...row, takenBy.join(", ")]),
    ),
  );
}

type JsonSchema = z.core.JSONSchema.JSONSchema;

/** The object with named keys that a value can be, also inside a union, a list or a map. */
function objectIn(node: unknown): JsonSchema | undefined {
  if (typeof node !== "object" || node === null) return undefined;
  const { properties, anyOf = [], items, additionalProperties } = node as JsonSchema;
  if (properties) return node as JsonSchema;
  return [...anyOf, items, additionalProperties].map(objectIn).find(Boolean);
}

function keysTable(schema: z.ZodType, path: string[] = [], leftOut: string[] = []): string {
  const root = objectIn(z.toJSONSchema(schema, { io: "input" }));
  const object = path.reduce((parent, key) => objectIn(parent?.properties?.[key]), root);
  if (!object?.properties) throw new Error(`There are no keys under ${path.join(".")}.`);
  const rows = Object.entries(object.properties as Record<string, JsonSchema>)
    .filter(([key]) => !leftOut.includes(key))
    .map(([key, { description }]) => {
      if (!description) throw new Error(`The key ${[...path, key].join(".")} has no description.`);
      return [code(key), object.required?.includes(key) ? `Required. ${description}` : description];
    });
  return table(["Key", "Meaning"], rows);
}

function settingsTable(): string {
  const rows = Object.entries(manifest.contributes.configuration.properties).map(([name, setting]) => {
    const text = "description" in setting ? setting.description : setting.markdownDescription;
    // The editor's own links to commands and settings lead nowhere in a manual.
    const plain = text.replace(/\[(.+?)\]\(command:.+?\)/g, "$1").replace(/`#(.+?)#`/g, "`$1`");
    const isUnset = setting.default === null || setting.default === "";
    return [code(name), isUnset ? "None" : code(String(setting.default)), plain];
  });
  return table(["Setting", "Default", "Meaning"], rows);
}

export function settingsPage(): string {
  return page(
    "# Keys and settings",
    "A single value can stand for a list. Files are UTF-8, and a mistake is reported with its file and line. " +
      'Put a value in quotes if it holds ` #` or if YAML would read it as something else, such as `"true"`.',
    "## Project config",
    "These are the keys of [`.assay/config.yaml`](../start.md#tell-assay-about-your-checks). Only the paths of " +
      "`read` can leave the repository.",
    keysTable(configSchema),
    "### A check",
    keysTable(configSchema, ["checks"]),
    "### A rendered check",
    "These go under [`render`](checks.md#rendered-checks). Such a check cannot have `run`, `report` or `hidden`.",
    keysTable(configSchema, ["checks", "render"]),
    "An entry of `require` is a CSS selector, or has these keys.",
    keysTable(configSchema, ["checks", "render", "require"]),
    "## A plan's front matter",
    "[Front matter](plans.md#front-matter) takes the keys of the project config, and these.",
    keysTable(frontMatterSchema, [], Object.keys(configSchema.shape)),
    "## A packet",
    "A [packet](plans.md#packets) is the file `.assay/tasks/<task_id>.yaml`.",
    keysTable(packetSchema),
    "## The record",
    "`.assay/record.yaml` has a `version` and a list of `entries`, each with these keys.",
    keysTable(recordSchema, ["entries"]),
    "## User config",
    "This is `config.yaml` in `$ASSAY_HOME`, or else in `~/.config/assay` (Linux), `~/Library/Preferences/assay` " +
      "(macOS) or `%APPDATA%\\assay\\Config` (Windows). Flags beat it, and it holds no API keys.",
    keysTable(userConfigSchema),
    "### An agent",
    "Each entry of [`agents`](models.md#your-own-agent) has these keys.",
    keysTable(userConfigSchema, ["agents"]),
    "## Editor settings",
    "Assay reads your user or remote settings, and never a workspace's, so a repository cannot redirect a key. " +
      "An invalid value falls back to its default, with a warning.",
    settingsTable(),
  );
}
