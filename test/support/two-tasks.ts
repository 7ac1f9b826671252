import { stringify } from "yaml";
import { launch, scenario } from "./cli.ts";
import { call, type Step, say, write } from "./model-server.ts";
import { brokenSum, fixedSum } from "./repository.ts";

const packet = (id: string, fields: object) =>
  stringify({
    task_id: id,
    acceptance_criteria: [`${id} gives the right number (check: ${id})`],
    checks: { [id]: `node test/${id}.test.js` },
    route: "cloud",
    inputs: ["*.js", `test/${id}.test.js`, "package.json"],
    output_cap: 8000,
    ...fields,
  });

export const doublePacket = (fields: object = {}) =>
  packet("double", {
    objective: "Make double double.",
    depends_on: ["sum"],
    record_refs: [{ id: "R1", version: 1 }],
    ...fields,
  });

const files = {
  ...brokenSum,
  // With no script, the packets' checks are the only ones.
  "package.json": JSON.stringify({ type: "module" }),
  "double.js": "export const double = (a) => a;\n",
  "test/double.test.js": `import assert from "node:assert/strict";
import { test } from "node:test";
import { double } from "../double.js";

test("doubles", () => assert.equal(double(2), 4));
`,
  ".assay/record.yaml": stringify({
    entries: [
      {
        id: "R1",
        version: 1,
        type: "requirement",
        text: "double gives the right number",
        status: "approved",
      },
    ],
  }),
  ".assay/tasks/sum.yaml": packet("sum", {
    objective: "Make sum add, for @team <img src=x>. Fixes #12",
    human_checks: ["The name reads well"],
  }),
  ".assay/tasks/double.yaml": doublePacket(),
};

export const doSum = [write("sum.js", fixedSum["sum.js"]), say("Finished.")];
export const doDouble = [write("double.js", "export const double = (a) => a * 2;\n"), say("Finished.")];
export const ask = call("ask_owner", { question: "Round the result?", choices: ["yes", "no"] });

/** The tasks `sum` and `double`, which depends on it, as packets in a repository. */
export async function twoTasks(agent: Step[] = [...doSum, ...doDouble]) {
  const story = await scenario({ files, agent });
  const begin = (...words: string[]) =>
    launch(story.repository.root, [...story.modelFlags, "milestone", ...words]);
  return { ...story, begin, milestone: (...words: string[]) => begin(...words).ended };
}
