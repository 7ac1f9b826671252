import { configPath, parseConfig } from "../contract/config.ts";
import { type Problem, ProblemsError } from "../contract/owner-file.ts";
import { planFile } from "../planning/reviews.ts";
import type { Repository } from "../platform/repository.ts";
import { loadBacklog } from "./backlog.ts";

/** What one text shows by itself, as the config, the record or a packet. Any other file has no problems. */
export function problemsIn(repository: Repository, path: string, text: string): Problem[] {
  const file = planFile(repository, path);
  if (file === configPath) return configProblems(text);
  const { findings } = loadBacklog({ [file]: text.replaceAll("\r\n", "\n") });
  return findings.map(({ line, message }) => ({ line: line ?? 1, message }));
}

function configProblems(text: string): Problem[] {
  try {
    parseConfig(text);
    return [];
  } catch (error) {
    if (error instanceof ProblemsError) return error.problems;
    throw error;
  }
}
