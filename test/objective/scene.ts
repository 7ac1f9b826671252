import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { openProject } from "../../src/assay.ts";
import { openLaneStore } from "../../src/objective/store/lane-store.ts";
import { openRepository } from "../../src/platform/repository.ts";
import { modelServer } from "../support/model-server.ts";
import { brokenSum, testRepository } from "../support/repository.ts";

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

/** The same on `brokenSum`, with the lane's store. */
export async function sumScene(script) {
  const it = await scene(script, { "sum.js": brokenSum["sum.js"] });
  return {
    ...it,
    store: openLaneStore(await openRepository(it.owner.root), "main", () => {}),
    start: (fields = {}) =>
      it.start({ checks: ["grep -F 'a + b' sum.js"], challenge: "off", mutate: "off", ...fields }),
  };
}

/** A file of the run's worktree, or null. */
export function fileIn({ worktree }, path) {
  return existsSync(join(worktree, path)) ? readFileSync(join(worktree, path), "utf8") : null;
}
