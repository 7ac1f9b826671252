// How a milestone grows with its tasks, and what running them side by side gains. The model is scripted.
// Usage: npm run bench -- tasks growth [FEW MANY]             default: 5 50
//        npm run bench -- tasks parallel [TASKS [REPLY_MS]]   default: 12 2000
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { stringify } from "yaml";
import { agree, call, modelServer, type Step, say, write } from "../test/support/model-server.ts";
import { testRepository } from "../test/support/repository.ts";
import { scratchFolder } from "../test/support/scratch.ts";
import { assay, measure, scripted } from "./support/command.ts";
import { isolated, report } from "./support/figures.ts";

const checkRunsPerTask = 8;
/** An agent looks around before it writes. */
const readsPerTask = 8;

/** Independent tasks, each with a test that fails until it is done, in a project with a check of its own. */
function project(count: number, tally: string) {
  const counted = (name: string, command: string) => `echo ${name} >> '${tally}'; ${command}`;
  const ids = Array.from({ length: count }, (_, index) => `t${index + 1}`);
  const files = ids.flatMap((id) =>
    Object.entries({
      [`src/${id}.mjs`]: "export const done = false;\n",
      [`test/${id}.test.mjs`]: `import assert from "node:assert";
import { test } from "node:test";
import { done } from "../src/${id}.mjs";
test("${id} is done", () => assert.equal(done, true));
`,
      [`.assay/tasks/${id}.yaml`]: stringify({
        task_id: id,
        objective: `Finish job ${id}.`,
        acceptance_criteria: [`It is done (check: ${id})`],
        checks: { [id]: counted("own", `node --test test/${id}.test.mjs`) },
        inputs: [`src/${id}.mjs`, `test/${id}.test.mjs`],
      }),
    }),
  );
  const config = stringify({ checks: { tidy: counted("project", "test ! -e stray") } });
  return testRepository({ ...Object.fromEntries(files), ".assay/config.yaml": config });
}

async function milestone(count: number, { parallel = 1, replyMs = 0, reads = 0 } = {}) {
  const tally = join(scratchFolder("tally"), "runs");
  writeFileSync(tally, "");
  const { root } = project(count, tally);
  const played = new Map<string, number>();
  const agent: Step = async ({ text }) => {
    const id = /Finish job (\w+)/.exec(text)?.[1] ?? "";
    const step = played.get(id) ?? 0;
    played.set(id, step + 1);
    await delay(replyMs);
    if (step < reads) return call("read", { path: `test/${id}.test.mjs`, limit: step + 1 });
    return step === reads ? write(`src/${id}.mjs`, "export const done = true;\n") : say("Finished.");
  };
  const judge: Step = async (request) => {
    await delay(replyMs);
    return agree(request);
  };
  const model = await modelServer({ agent: [agent], judge: [judge] });
  // The tally lies outside the checkouts, where a sandboxed check could not write.
  const flags = ["--sandbox", "off", "--mutate", "off", "--challenge", "off", "--parallel", String(parallel)];
  const command = assay("milestone", "run", ...scripted(model.baseUrl), ...flags);
  const { ms } = await measure(root, command).finally(model.close);
  const runs = readFileSync(tally, "utf8").split("\n").filter(Boolean);
  const own = runs.filter((name) => name === "own").length;
  console.log(
    `${count} tasks, ${parallel} at once: ${(ms / 1000).toFixed(1)} s, ${runs.length} check runs (${own} of the tasks' own checks).`,
  );
  return { seconds: ms / 1000, perTask: runs.length / count };
}

async function growth(few = 5, many = 50): Promise<void> {
  const [small, large] = [await milestone(few), await milestone(many)];
  const times = (12 * many) / (10 * few);
  report({
    name: `${many} tasks`,
    value: large.seconds,
    unit: "s",
    goals: [{ name: `${times} times ${few} tasks`, value: times * small.seconds }],
  });
  report({ name: "For each task", value: large.perTask, unit: "check runs", goals: [checkRunsPerTask] });
}

async function sideBySide(count = 12, replyMs = 2000): Promise<void> {
  const slow = { replyMs, reads: readsPerTask };
  const [one, three] = [await milestone(count, slow), await milestone(count, { ...slow, parallel: 3 })];
  report({
    name: `Three at once, ${(one.seconds / three.seconds).toFixed(2)} times as fast`,
    value: three.seconds,
    unit: "s",
    goals: [{ name: "2.5 times as fast as one", value: one.seconds / 2.5 }],
  });
  report({ name: "For each task, three at once", value: three.perTask, unit: "check runs" });
}

const [which, ...words] = process.argv.slice(2);
if (which && which !== "growth" && which !== "parallel") throw new Error("Name growth or parallel.");
if (words.some((word) => !/^[1-9]\d*$/.test(word))) throw new Error("Give whole numbers above zero.");
await isolated(async () => {
  if (which !== "parallel") await growth(...words.map(Number));
  if (which !== "growth") await sideBySide(...words.map(Number));
});
