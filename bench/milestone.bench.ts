// A small app from idea to review bundle, through the built CLI and in the sandbox.
// Usage: npm run bench -- milestone [--executor builtin] [--model PROVIDER/NAME [--base-url URL]] [--keep]
import { isDeepStrictEqual, parseArgs } from "node:util";
import type { MilestoneView } from "../src/protocol/milestone.ts";
import { isolateEnvironment, removeScratch } from "../test/support/scratch.ts";
import { contradiction, idea, mended } from "./milestone/app.ts";
import { accounting, type Claim, invariants, outcomes, states } from "./milestone/claims.ts";
import { type Exchange, scriptedModel } from "./milestone/model.ts";
import { newSite, type Site } from "./milestone/site.ts";

const { values: flags } = parseArgs({
  options: {
    executor: { type: "string", default: "opencode" },
    model: { type: "string" },
    "base-url": { type: "string" },
    keep: { type: "boolean" },
  },
});

interface Proof {
  milestone: MilestoneView;
  claims: Claim[];
  exchanges?: Exchange[];
}

function choices(model: string, baseUrl?: string): string[] {
  const address = baseUrl ? ["--base-url", baseUrl] : [];
  return ["--model", model, ...address, "--executor", flags.executor, "--sandbox", "on"];
}

async function withOwnModel(site: Site, model: string): Promise<Proof> {
  const chosen = choices(model, flags["base-url"]);
  const plan = await site.json("plan", idea, ...chosen);
  const milestone = await site.json("milestone", "start", plan.path, ...chosen);
  console.log(`\nThe app ${(await site.appWorks(milestone)) ? "works" : "does not work"} on the branch.`);
  return { milestone, claims: invariants(site, milestone) };
}

async function withScriptedFaults(site: Site): Promise<Proof> {
  const { baseUrl, exchanges, close } = await scriptedModel(async () => {
    started.kill("SIGKILL");
    await started;
  });
  const chosen = choices("openai-compatible/scripted", baseUrl);
  const plan = await site.json("plan", idea, ...chosen);
  const started = site.assay("milestone", "start", plan.path, ...chosen);
  const { signal, stdout } = await started;
  if (signal !== "SIGKILL") throw new Error(`The milestone stopped before it could be killed.\n${stdout}`);

  const blocked: MilestoneView = await site.json("milestone", "run");
  const packet = ".assay/tasks/even-shares.yaml";
  site.repository.write({ [packet]: site.repository.read(packet).replace(contradiction, mended) });
  const milestone = await site.json("milestone", "run");
  close();

  const claims: Claim[] = [
    ...invariants(site, milestone),
    [
      "After the kill, even-shares stayed blocked on its contradiction while independent tasks went on",
      { ...states(blocked), asked: blocked.tasks.flatMap(({ question }) => question?.category ?? []) },
      {
        money: "verified 2",
        "even-shares": "blocked 1",
        expenses: "verified 2",
        totals: "verified 2",
        tally: "pending 0",
        asked: ["contradiction"],
      },
    ],
    ...outcomes(site, milestone, exchanges),
    accounting(await site.json("usage"), exchanges),
    ["The app works in a clone of the milestone's branch", await site.appWorks(milestone), true],
  ];
  return { milestone, claims, exchanges };
}

function printContexts({ milestone, exchanges }: Proof): void {
  const largest = (id: string) =>
    Math.max(
      0,
      ...(exchanges ?? []).flatMap(({ task, usage }) => (task === id ? usage.input + usage.output : [])),
    );
  console.log("\nPeak context in tokens. Assay measures a prompt plus the reply that it allows.");
  if (exchanges)
    console.log("The server counts with o200k. A script's replies are short, so this tests no growth.");
  console.table(
    milestone.tasks.map(({ id, attempts, estimatedPeakContext, usage }) => ({
      task: id,
      launches: attempts,
      estimated: estimatedPeakContext,
      measured: usage.peakContext,
      ...(exchanges && { "prompt and reply at the server": largest(id) }),
    })),
  );
}

function printClaims(claims: Claim[]): void {
  for (const [statement, found, expected] of claims) {
    const holds = isDeepStrictEqual(found, expected);
    console.log(`${holds ? "ok    " : "FAILED"} ${statement}`);
    if (holds) continue;
    console.log(`       expected ${JSON.stringify(expected)}\n       found    ${JSON.stringify(found)}`);
    process.exitCode = 1;
  }
}

async function main(): Promise<void> {
  // A model that the user names needs their key.
  if (!flags.model) isolateEnvironment();
  const site = newSite();
  const startedAt = performance.now();
  try {
    const proof = await (flags.model ? withOwnModel(site, flags.model) : withScriptedFaults(site));
    console.log(`\n${(await site.assay("milestone", "bundle")).stdout}`);
    printContexts(proof);
    printClaims(proof.claims);
    const seconds = Math.round((performance.now() - startedAt) / 1000);
    console.log(
      `\nThe Executor was ${flags.executor}, and the model ${flags.model ?? "scripted"}. It took ${seconds} s.`,
    );
  } finally {
    if (flags.keep) console.log(`The repository is kept in ${site.repository.root}`);
    else removeScratch();
  }
}

await main();
