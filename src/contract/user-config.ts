import { isAbsolute, join } from "node:path";
import * as z from "zod";
import { userFolders } from "../platform/paths.ts";
import { isSameName } from "../platform/text.ts";
import { parseEffort, settingsSchema } from "../protocol/settings.ts";
import { parseDurationMs, quantity, text } from "./fields.ts";
import { problemsError, readText } from "./owner-file.ts";
import { readYaml, versionSchema } from "./yaml.ts";

export type UserConfig = ReturnType<typeof readUserConfig>;

const choice = text.nullish();
const settingNames = Object.keys(settingsSchema.shape);

const scalar = z.union([z.string(), z.number(), z.boolean()]).transform(String);

const loginFile = z
  .string()
  .transform((path) => path.trim().replaceAll("\\", "/").replace(/^~\//, ""))
  .refine(
    (path) => !isAbsolute(path) && path.split("/").every((name) => !["", ".", ".."].includes(name)),
    "Name a file below your home folder, such as ~/.agent/login.json.",
  );

/** The Owner's consent to an agent's own login, with what it needs beyond its preset. */
const subscriptionSchema = z.preprocess(
  (value) => (value === true ? {} : value === false ? null : value),
  z.strictObject({ files: z.array(loginFile).default([]), hosts: z.array(z.string()).default([]) }).nullish(),
);

/** An agent that speaks the Agent Client Protocol. Without a command, additions to a preset. */
const agentSchema = z
  .strictObject({
    command: choice.describe("The program, on `PATH` or as an absolute path."),
    subscription: subscriptionSchema
      .optional()
      .describe("`true` lets it use its own login. `{ files, hosts }` also adds to those of its preset."),
    args: z.array(scalar).default([]).describe("Its arguments."),
    env: z.record(z.string(), scalar).default({}).describe("Its environment variables."),
    wire: z
      .enum(["chat", "responses", "messages", "gemini"])
      .default("chat")
      .describe(
        "The protocol that it speaks to its model: `chat` (the default), `responses`, `messages` or `gemini`.",
      ),
    timeout: quantity(parseDurationMs)
      .optional()
      .describe(
        "How long it may be silent while no model or tool is at work. Default: 2m, or 10m on a subscription.",
      ),
  })
  .transform(({ timeout, ...agent }) => ({ ...agent, timeoutMs: timeout }));
type OwnAgent = z.output<typeof agentSchema>;

const routeSchema = z.union([
  z.string().transform((model) => ({ model, baseUrl: undefined })),
  z
    .strictObject({ model: z.string(), base_url: z.string().optional() })
    .transform(({ model, base_url }) => ({ model, baseUrl: base_url })),
]);

export const userConfigSchema = z.strictObject({
  version: versionSchema,
  model: choice.describe("The default for `--model`."),
  judge_model: choice.describe("The default for `--judge-model`."),
  planner_model: choice.describe("The default for `--planner-model`."),
  effort: quantity(parseEffort).nullish().describe("The default for `--effort`."),
  base_url: choice.describe("The default for `--base-url`."),
  executor: choice.describe("The default for `--executor`, in the editor too."),
  routes: z
    .strictObject({ local: routeSchema.optional(), cloud: routeSchema.optional() })
    .nullish()
    .describe(
      "The model for a packet's `route`: `local` and `cloud`, each a model or `{ model, base_url }`.",
    ),
  agents: z
    .record(z.string(), agentSchema)
    .nullish()
    .describe("Your own agents by name, and additions to the presets."),
  sandbox: z
    .union([z.enum(["on", "off"]), z.boolean().transform((on) => (on ? "on" : "off"))])
    .nullish()
    .describe("The default for `--sandbox`."),
  settings: z
    .strictObject(Object.fromEntries(settingNames.map((name) => [name, z.unknown().optional()])))
    .nullish()
    .describe("The editor's settings from `autoResume` on, without `assay.` before their names."),
});

function misplaced(key: string): string | undefined {
  if (settingNames.includes(key)) return `\`${key}\` belongs under \`settings:\`.`;
  if (/^api[-_]?key$/i.test(key)) return "Keys are not read from this file. Set the provider's key variable.";
  return undefined;
}

export function ownAgentNamed(name: string, agents: UserConfig["agents"]): OwnAgent | undefined {
  return Object.entries(agents).find(([key]) => isSameName(key, name))?.[1];
}

export function readUserConfig() {
  const file = join(userFolders().config, "config.yaml");
  const read = readYaml(readText(file) ?? "", userConfigSchema, { misplaced });
  if (!read.ok) throw problemsError("bad_config", file, read.problems);
  const { model, judge_model, effort, base_url, executor, routes, agents, sandbox, settings } = read.value;
  return {
    model: model ?? undefined,
    judgeModel: judge_model ?? undefined,
    plannerModel: read.value.planner_model ?? undefined,
    effort: effort ?? undefined,
    baseUrl: base_url ?? undefined,
    executor: executor ?? undefined,
    routes: routes ?? {},
    agents: agents ?? {},
    sandbox: sandbox ?? undefined,
    /** Values are left for `readSettings`, which falls back with a warning. */
    settings: settings ?? {},
  };
}
