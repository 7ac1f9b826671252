import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { readBlob } from "../platform/commits.ts";
import type { Repository } from "../platform/repository.ts";
import { isIgnored } from "../platform/repository.ts";
import { decodeUtf8 } from "../platform/text.ts";
import { AssayError } from "../protocol/errors.ts";
import { nextStep, type Words } from "../protocol/next-steps.ts";
import { type Config, configSchema, misplacedInRepository, proseKeys } from "./config-schema.ts";
import { problemsError } from "./problems.ts";
import { decodeText, readText } from "./read-text.ts";
import { readYaml } from "./read-yaml.ts";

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
