// What a long life costs a lane. Usage: npm run bench -- lane [open|memory]
import { closeSync, mkdirSync, openSync, statSync, writeSync } from "node:fs";
import { dirname } from "node:path";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { execaNode, execaSync } from "execa";
import { openProject } from "../src/assay.ts";
import { journalIn } from "../src/objective/store/journal.ts";
import { openLaneStore } from "../src/objective/store/lane-store.ts";
import { openRepository } from "../src/platform/repository.ts";
import { story } from "../test/objective/story.ts";
import { call, modelServer, say, todos, write } from "../test/support/model-server.ts";
import { testRepository } from "../test/support/repository.ts";
import { isolateEnvironment, removeScratch } from "../test/support/scratch.ts";

const openLimitMs = 200;
const rounds = 15;
const requests = 2000;
const sampleEvery = 200;
/** Between the first sample, when the window has filled once, and the last. */
const growthLimitMb = 5;

const cli = process.env.ASSAY_TEST_CLI ?? "";
const megabytes = (bytes: number): number => bytes / 2 ** 20;

/** Takes turns, so that a busy moment slows every contender alike. */
async function medianMs(contenders: Record<string, () => unknown>): Promise<Record<string, number>> {
  const times = Object.entries(contenders).map(([name, work]) => ({ name, work, samples: [] as number[] }));
  for (let round = 0; round < rounds; round++) {
    for (const { work, samples } of times) {
      const startedAt = performance.now();
      await work();
      samples.push(performance.now() - startedAt);
    }
  }
  return Object.fromEntries(
    times.map(({ name, samples }) => [name, samples.sort((a, b) => a - b)[rounds >> 1]]),
  );
}

async function fillLane(root: string, lane: string, entries: number): Promise<void> {
  const path = openLaneStore(await openRepository(root), lane, console.warn).journalFile;
  mkdirSync(dirname(path), { recursive: true });
  const file = openSync(path, "w");
  const journal = journalIn({
    path,
    append: (entry) => writeSync(file, `${JSON.stringify(entry)}\n`),
    linesFromEnd: () => [],
  });
  const { run } = story().finish();
  for (let turn = 1; turn <= entries; turn++) journal.put({ ...run, turn });
  closeSync(file);
  console.log(`Lane ${lane}: ${entries} entries, ${megabytes(statSync(path).size).toFixed(1)} MB`);
}

async function measureOpening(): Promise<boolean> {
  const { root } = testRepository({ "README.md": "A project\n" });
  await fillLane(root, "short", 10);
  await fillLane(root, "long", 100_000);
  const open = async (lane: string) => (await openProject(root)).lane(lane).status();
  const status = (lane: string) => execaNode(cli, ["status", "--json", "--lane", lane], { cwd: root });
  if ((await open("long"))?.turn !== 100_000) throw new Error("The long lane was misread.");

  const medians = await medianMs({
    "open short": () => open("short"),
    "open long": () => open("long"),
    "node -e 0": () => execaSync(process.execPath, ["-e", "0"]),
    "assay status short": () => status("short"),
    "assay status long": () => status("long"),
  });
  for (const [name, ms] of Object.entries(medians)) console.log(`${name}: ${ms.toFixed(1)} ms`);
  return medians["open long"] < openLimitMs;
}

/** A real run in this process. The scripted agent writes and reads files, and updates a Todo in each turn. */
async function measureMemory(): Promise<boolean> {
  setFlagsFromString("--expose-gc");
  const collectGarbage = runInNewContext("gc");
  const heapMb: number[] = [];
  let served = 0;
  const model = await modelServer({
    agent: [
      ({ text }) => {
        // The server shares this heap, and would otherwise keep every request.
        model.requests.agent.length = 0;
        if (++served % sampleEvery === 0) {
          collectGarbage();
          const { heapUsed, rss } = process.memoryUsage();
          heapMb.push(megabytes(heapUsed));
          console.log(
            `Request ${served}: heap ${megabytes(heapUsed).toFixed(1)} MB, resident ${megabytes(rss).toFixed(0)} MB, prompt ${text.length} characters`,
          );
        }
        const usage = { input: Math.ceil(text.length / 3), output: 10 };
        return { ...nextReply(served), usage };
      },
    ],
  });
  const { root } = testRepository({ "README.md": "A project\n" });
  const lane = (await openProject(root, { settings: () => ({ contextWindow: 32_000 }) })).lane();
  console.log("The model is scripted, with a window of 32,000 tokens.");
  const run = await lane.start({
    objective: "Keep notes",
    checks: ["git ls-files --error-unmatch notes.txt"],
    model: "openai-compatible/scripted",
    baseUrl: model.baseUrl,
    sandbox: "off",
  });
  model.close();
  const growthMb = heapMb[heapMb.length - 1] - heapMb[0];
  console.log(
    `${run.status} after ${run.usage.requests} requests in ${run.turn} turns. ${run.reason?.message ?? ""}`,
  );
  console.log(`The heap grew by ${growthMb.toFixed(1)} MB.`);
  return run.status === "complete" && run.usage.requests >= requests && growthMb < growthLimitMb;
}

function nextReply(request: number) {
  if (request > requests || request % 100 === 0) return say("That part is written.");
  if (request % 100 === 99)
    return todos(request === requests - 1 ? "completed" : "in_progress", `Part ${request}`);
  if (request % 2 === 0) return call("read", { path: "notes.txt" });
  return write("notes.txt", `Note number ${request} of a long run.\n`.repeat(30));
}

isolateEnvironment();
const only = process.argv[2];
try {
  const opens = only === "memory" || (await measureOpening());
  const staysFlat = only === "open" || (await measureMemory());
  process.exitCode = opens && staysFlat ? 0 : 1;
} finally {
  removeScratch();
}
