import { openOwnerFile } from "../contract/owner-file.ts";
import { profilePath } from "../contract/profiles.ts";
import { isIgnored } from "../platform/repository.ts";
import type { Remembered } from "../protocol/engine.ts";
import { AssayError } from "../protocol/errors.ts";
import type { Surroundings } from "./host.ts";
import type { Run } from "./machine/state.ts";
import { lessonLines } from "./machine/todos.ts";

const heading = "## Lessons";

/** Adds a complete run's lessons to the Executor's profile in the Owner's tree, but none that it already holds. */
export async function remember({ repository, host }: Surroundings, run: Run): Promise<Remembered> {
  if (run.status !== "complete") {
    throw new AssayError(
      "unfinished_lessons",
      `The run is ${run.status.replace("_", " ")}, so its lessons may yet prove wrong.`,
      "Let it finish first.",
    );
  }
  const { path, text, append } = openOwnerFile(repository.root, profilePath("executor"));
  const lines = (text ?? "").split("\n").map((line) => line.trim());
  const added = lessonLines(run.todos.lessons).filter((lesson) => !lines.includes(listItem(lesson)));
  if (added.length === 0) return { path, added };

  const endsInLessons = lines.findLast((line) => line.startsWith("#")) === heading;
  append([...(endsInLessons ? [] : [...(text ? [""] : []), heading, ""]), ...added.map(listItem)]);
  if (await isIgnored(repository, path)) {
    host.onWarning?.(`git ignores ${path}, so no run reads it. Track it with \`git add --force ${path}\`.`);
  }
  return { path, added };
}

/** A model wrote the lesson, so it gets no way to hide text from the Owner who reviews the file. */
function listItem(lesson: string): string {
  return `- ${lesson.replace(/[\p{Cc}\p{Cf}]/gu, "").replace(/[\\<[]/g, "\\$&")}`.trim();
}
