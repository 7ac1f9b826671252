import { onTestFinished } from "vitest";
import { stringify } from "yaml";
import { openProject } from "../../src/assay.ts";
import { agree, modelServer, type Step, say, write } from "../support/model-server.ts";
import { testRepository } from "../support/repository.ts";

/** A task whose check wants `ID.txt` to say "done". */
export const packet = (id: string, fields = {}) => ({
  [`.assay/tasks/${id}.yaml`]: stringify({
    task_id: id,
    objective: `Finish job ${id}.`,
    acceptance_criteria: [`${id}.txt says done (check: ${id})`],
    checks: { [id]: `grep -q done ${id}.txt` },
    inputs: [`${id}.txt`],
    ...fields,
  }),
});

export const finish = (id: string) => [write(`${id}.txt`, "done\n"), say("Finished.")];
export const botch = (id: string) => [write(`${id}.txt`, "botched\n"), say("Finished.")];

/** A repository with uncommitted packets, and an agent that plays each task's steps in order. */
export async function milestoneScene(
  packets: object[],
  steps: Record<string, Step[]>,
  judge: Step[] = [agree],
  challenger?: Step[],
) {
  const owner = testRepository({ "a.txt": "", "b.txt": "", "c.txt": "", "AGENTS.md": "Be brief.\n" });
  owner.write(Object.assign({}, ...packets));
  const played: Record<string, number> = {};
  const agent: Step = (request) => {
    const id = /Finish job (\w+)/.exec(request.text)?.[1] ?? "planner";
    played[id] = (played[id] ?? 0) + 1;
    const step = steps[id]?.[played[id] - 1] ?? { status: 401, text: `No step is left for ${id}` };
    return typeof step === "function" ? step(request) : step;
  };
  const model = await modelServer({ agent: [agent], judge, challenger });
  onTestFinished(model.close);
  const project = await openProject(owner.root);
  const choices = { model: "openai-compatible/scripted", baseUrl: model.baseUrl, sandbox: "off" } as const;
  const { milestones } = project;
  return {
    owner,
    model,
    project,
    milestones,
    choices,
    run: (more = {}, driving = {}) => milestones.run({ ...choices, ...more }, driving),
  };
}

/** `{ a: "verified 1" }`: each task's state and attempts. */
export const states = ({ tasks }) =>
  Object.fromEntries(tasks.map(({ id, state, attempts }) => [id, `${state} ${attempts}`]));
