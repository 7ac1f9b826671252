import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { openProject } from "../../src/assay.ts";
import { modelServer } from "../support/model-server.ts";
import { testRepository } from "../support/repository.ts";

/** The whole engine in this process, on a project whose check wants a file named `done`. */
export async function scene(script, files = {}) {
  const owner = testRepository({ "README.md": "A project\n", ...files });
  const model = await modelServer(script);
  onTestFinished(model.close);
  const project = await openProject(owner.root);
  const lane = project.lane();
  const request = {
    objective: "Finish the work",
    checks: ["test -e done"],
    model: "openai-compatible/scripted",
    baseUrl: model.baseUrl,
    sandbox: "off",
  };
  return {
    owner,
    model,
    project,
    lane,
    request,
    start: (fields = {}) => lane.start({ ...request, ...fields }),
  };
}

/** A file of the run's worktree, or null. */
export function fileIn({ worktree }, path) {
  return existsSync(join(worktree, path)) ? readFileSync(join(worktree, path), "utf8") : null;
}
