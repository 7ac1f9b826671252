import { existsSync, readFileSync } from "node:fs";
import { join, posix, win32 } from "node:path";
import * as z from "zod";
import { readBlob } from "../platform/commits.ts";
import { isIgnored, type Repository } from "../platform/repository.ts";
import { decodeUtf8 } from "../platform/text.ts";
import { parseTokens } from "../protocol/budget.ts";
import { AssayError } from "../protocol/errors.ts";
import { nextStep, type Words } from "../protocol/next-steps.ts";
import { checkIdPattern, declaredCheck } from "./checks.ts";
import type { Check } from "./contract.ts";
import { inAnyCase, listOf, parseDurationMs, quantity, text } from "./fields.ts";
import { decodeText, problemsError, readText } from "./owner-file.ts";
import { renderFieldsSchema } from "./render-schema.ts";
import { readYaml, versionSchema } from "./yaml.ts";

export const configPath = ".assay/config.yaml";
export const misnamedPath = ".assay/config.yml";
const newWarning =
  `${configPath} is not used: it is not in the base, and a change cannot choose its own checks. ` +
  "Commit it on the base branch first, or keep it private by listing it in .git/info/exclude.";
const editedWarning = [
  `${configPath} differs from the base's, which is the one used: a change cannot choose its own checks. `,
  nextStep("commit_config"),
];

export function parseConfig(text: string): Config {
  const read = readYaml(text, configSchema, { misplaced: misplacedInRepository, proseKeys });
  if (read.ok) return read.value;
  throw problemsError("bad_config", configPath, read.problems);
}

/** The base's config, else the Owner's ignored one. Any other could have come with the change under test. */
export async function readConfig(
  repository: Repository,
  base: string,
): Promise<{ config: Config; warnings: Words[] }> {
  const committed = await readBlob(repository, base, configPath);
  const file = join(repository.root, configPath);
  if (committed) {
    const isEdited = existsSync(file) && comparable(readFileSync(file)) !== comparable(committed);
    return {
      config: parseConfig(decodeText(committed, configPath)),
      warnings: isEdited ? [editedWarning] : [],
    };
  }
  if (existsSync(file)) {
    return (await isIgnored(repository, configPath))
      ? { config: parseConfig(readText(file) ?? ""), warnings: [] }
      : { config: {}, warnings: [newWarning] };
  }
  if (!existsSync(join(repository.root, misnamedPath))) return { config: {}, warnings: [] };
  throw new AssayError("bad_config", `Assay does not read ${misnamedPath}.`, `Rename it to ${configPath}.`);
}

function comparable(bytes: Uint8Array): string {
  return decodeUtf8(bytes).replaceAll("\r", "");
}

const innerPath = text
  .refine(staysInside, "It must be a relative path that stays inside the repository.")
  .transform((path) => posix.normalize(path.replaceAll("\\", "/")).replace(/\/$/, ""));

const outerPath = text
  .refine(
    (path) => path.startsWith("~/") || win32.isAbsolute(path),
    "It must be an absolute path, or start with `~/`. For an ignored file of the project, use `copy`.",
  )
  .transform((path) => posix.normalize(path).replace(/\/$/, ""))
  .refine(
    (path) => /^~\/./.test(path) || win32.isAbsolute(path),
    "Name the file or folder that is needed, and not the whole home folder or disk.",
  )
  .refine((path) => !path.includes("*"), "It takes no glob. Name the folder.");

/** Globs are matched against paths from the root, so a leading `./` or `/` adds nothing. */
export function rootGlob(pattern: string): string {
  return pattern.replace(/^\.?\//, "").replace(/\/$/, "/**");
}

const glob = text.transform(rootGlob);

/** `a/**, b` is two globs, and `*.sql` holds at any depth, as in .gitignore. */
function protectedGlobs(written: string): string[] {
  const parts = written.split(/,(?![^{[]*[}\]])/).flatMap((part) => part.trim() || []);
  // A comma may also be part of a file's name.
  const globs = parts.length > 1 && !/[*\s]/.test(written) ? [written, ...parts] : parts;
  return globs.map((each) => rootGlob(/^\*[^/*][^/]*$|^[^/*]+\*[^/]*$/.test(each) ? `**/${each}` : each));
}

export function staysInside(path: string): boolean {
  const parts = posix.normalize(path.replaceAll("\\", "/")).split("/");
  return win32.parse(path).root === "" && parts[0] !== ".." && parts[0] !== "~";
}

const reportFormat = inAnyCase(["junit", "tap"]).describe("junit or tap.");

const checkFields = z.strictObject({
  run: text.optional().describe("The shell command. A check has this or `render`."),
  cwd: innerPath.optional().describe("The folder to run it in. Default: the repository's root."),
  when: listOf(glob, "Run it only when a changed file matches one of these globs."),
  expect: z
    .enum(["pass", "no-new-failures"])
    .optional()
    .describe("`no-new-failures` forgives the tests that already fail on the base. Default: `pass`."),
  timeout: quantity(parseDurationMs)
    .optional()
    .describe("How long it may run, such as 90s or 5m. Default: 10m."),
  covers: text.optional().describe("What the check covers, for the verdict to state."),
  report: z
    .union([reportFormat, z.strictObject({ format: reportFormat, path: innerPath.optional() })])
    .optional()
    .describe(
      "The report that the command writes: `junit` or `tap` at `$ASSAY_REPORT`, or `{ format, path }` with a glob.",
    ),
  hidden: innerPath
    .optional()
    .describe("The name of a folder of hidden tests in `.git/assay/hidden/`, to lay over the checkout."),
  render: renderFieldsSchema.optional().describe("Starts the app and measures its pages in a browser."),
});

const wholeCheckFields = checkFields.superRefine((written, context) => {
  const refuse = (key: string, message: string) => context.addIssue({ code: "custom", path: [key], message });
  if (!written.render && written.run === undefined)
    context.addIssue({ code: "invalid_type", expected: "string", path: ["run"], input: undefined });
  if (!written.render) return;
  if (written.run) refuse("run", "A rendered check has its command in `render.start`.");
  for (const key of ["report", "hidden"] as const) {
    if (written[key]) refuse(key, "It does not apply to a rendered check.");
  }
});

function toCheck(id: string, written: string | z.output<typeof checkFields>): Check {
  if (typeof written === "string") return declaredCheck(id, written);
  const { render, run = render?.start ?? "", cwd, when, expect, timeout, covers, report, hidden } = written;
  const check = declaredCheck(id, run);
  const declaredReport = typeof report === "string" ? { format: report } : report;
  return {
    ...check,
    cwd: cwd ?? check.cwd,
    when: when ?? check.when,
    expect: expect ?? check.expect,
    timeoutMs: timeout ?? check.timeoutMs,
    covers: covers ?? null,
    report: declaredReport ? { path: null, ...declaredReport } : null,
    hidden: hidden ?? null,
    ...(render && { render: render.render }),
  };
}

const checkId = z.string().regex(checkIdPattern, "A check's name is up to 64 letters, digits and `_.:-`.");
export const modelKey =
  /^(ANTHROPIC|OPENAI|GEMINI|GOOGLE(_GENERATIVE_AI)?|OPENROUTER|OLLAMA|ASSAY)_API_KEY$/i;
const variableName = z
  .string()
  .regex(/^[A-Za-z_]\w*$/, "Give only the variable's name, without a value.")
  .refine(
    (name) => !modelKey.test(name),
    "Checks never get a model's key. Give them their own, under another name.",
  );

/** `.assay/config.yaml`. Its JSON Schema is `z.toJSONSchema(configSchema, { io: "input" })`. */
export const configSchema = z.strictObject({
  version: versionSchema,
  setup: listOf(
    text,
    "Commands that install dependencies. They run once per set of manifests. `[]` turns detected setup off.",
  ),
  build: listOf(text, "Commands that run once per tree, before its checks."),
  copy: listOf(
    innerPath,
    "Ignored files, folders and globs that checks need. They go into every checkout and worktree, and are never committed.",
  ),
  env: listOf(variableName, "Names of environment variables that checks need. A model's key is refused."),
  reach: listOf(
    text,
    "Addresses that checks need, such as localhost:5432. A bare host means ports 443 and 80.",
  ),
  read: listOf(
    outerPath,
    "Files and folders that checks need and the sandbox hides, such as ~/datasets. Commands cannot write them.",
  ),
  checks: z
    .record(checkId, z.union([text, wholeCheckFields]))
    .transform((checks) => Object.entries(checks).map(([id, written]) => toCheck(id, written)))
    .nullish()
    .describe(
      "The checks by name, each a command or a check's keys. Without any, Assay detects the project's own.",
    ),
  protect: listOf(text, "Globs of files where a change needs your approval. `*.sql` holds at any depth.")
    .transform((written) => written?.flatMap(protectedGlobs))
    .optional(),
});
export type Config = z.output<typeof configSchema>;

export const frontMatterSchema = configSchema.extend({
  inputs: listOf(glob, "Globs of the files that the work needs."),
  tokens: quantity(parseTokens).nullish().describe("The token budget, such as 50k, 1.5M or 50,000."),
  may_change: listOf(glob, "Globs of tests that the work is meant to change."),
  changes: z
    .enum(["any", "none"])
    .nullish()
    .describe("`none` says that the objective is a question to answer. Default: `any`."),
});
export type FrontMatter = z.output<typeof frontMatterSchema>;

/** Keys of a rendered check in whose values a `#` is likely to be text. */
export const proseKeys = ["selector", "text", "ignore"];

const userOnlyKey =
  /^(models?|judgemodel|plannermodel|baseurl|provider|endpoint|executors?|agents?|routes|sandbox|apikey\w*)$/;

/** Why a key cannot be in a repository's file. Such a file must never be able to redirect a key. */
export function misplacedInRepository(key: string): string | undefined {
  if (!userOnlyKey.test(key.toLowerCase().replace(/[-_]/g, ""))) return undefined;
  return (
    `\`${key}\` cannot be set in a repository's file. Models, endpoints, agents and the sandbox come from ` +
    "flags, your user config or the editor's user settings, and keys from the environment."
  );
}
