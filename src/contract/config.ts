import { existsSync } from "node:fs";
import { join } from "node:path";
import { readBlob } from "../platform/commits.ts";
import { tryGit } from "../platform/git.ts";
import type { Repository } from "../platform/repository.ts";
import { AssayError } from "../protocol/errors.ts";
import { type Config, configSchema, misplacedInRepository } from "./config-schema.ts";
import { problemsError } from "./problems.ts";
import { decodeText, readText } from "./read-text.ts";
import { readYaml } from "./read-yaml.ts";

const configPath = ".assay/config.yaml";
const misnamedPath = ".assay/config.yml";

export function parseConfig(text: string): Config {
  const read = readYaml(text, configSchema, { misplaced: misplacedInRepository });
  if (read.ok) return read.value;
  throw problemsError("bad_config", configPath, read.problems);
}

/** The base's config, else the Owner's ignored one. Any other could have come with the change under test. */
export async function readConfig(repository: Repository, base: string): Promise<Config> {
  const committed = await readBlob(repository, base, configPath);
  if (committed) return parseConfig(decodeText(committed, configPath));
  const file = join(repository.root, configPath);
  if (existsSync(file)) {
    const ignored = await tryGit(repository, ["check-ignore", "-q", configPath]);
    return ignored.exitCode === 0 ? parseConfig(readText(file) ?? "") : {};
  }
  if (!existsSync(join(repository.root, misnamedPath))) return {};
  throw new AssayError("bad_config", `Assay does not read ${misnamedPath}.`, `Rename it to ${configPath}.`);
}
