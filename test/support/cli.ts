import { execa, type Options } from "execa";
import { expect, onTestFinished, vi } from "vitest";
import { modelServer, type ScriptedReply, type Step, say, write } from "./model-server.ts";
import { brokenSum, fixedSum, testRepository } from "./repository.ts";

type Files = Parameters<typeof testRepository>[0];

export const builtCli = process.env.ASSAY_TEST_CLI ?? "";
export const objective = "Make sum add";
export const fix = write("sum.js", fixedSum["sum.js"]);
/** An agent that fixes `brokenSum` and gives a final answer. */
export const honestAgent = [fix, say("Finished."), say("sum now adds.")];

/** `brokenSum`'s tests without the green one, which is a finding for the Owner to review. */
export const fewerTests = brokenSum["test/sum.test.js"].replace(/test\("leaves.*\n/, "");

/** Starts the built CLI. Await `ended` for its result, or leave it running in the background. */
export function launch(cwd: string, words: string[], env: Options["env"] = {}) {
  const child = execa(process.execPath, [builtCli, ...words], {
    cwd,
    env,
    stdin: "ignore",
    reject: false,
    stripFinalNewline: false,
  });
  const ended = child.then(({ exitCode, stdout, stderr }) => ({
    exitCode,
    stdout,
    stderr,
    /** Throws unless stdout is exactly one JSON document. */
    get json() {
      return JSON.parse(stdout);
    },
  }));
  onTestFinished(async () => {
    child.kill();
    await ended;
  });
  return { child, ended };
}

export const assayIn = (cwd: string, ...words: string[]) => launch(cwd, words).ended;

/** A real repository, a scripted model, and the CLI pointed at both. */
export async function scenario({
  files = brokenSum,
  agent = honestAgent,
  judge,
  challenger,
}: {
  files?: Files;
  agent?: Step[];
  judge?: Step[];
  challenger?: Step[];
} = {}) {
  const repository = testRepository(files);
  const model = await modelServer({ agent, judge, challenger });
  onTestFinished(model.close);
  const modelFlags = [
    "--model",
    "openai-compatible/scripted",
    "--base-url",
    model.baseUrl,
    "--sandbox",
    "off",
  ];
  const assay = (...words: string[]) => assayIn(repository.root, ...words);
  const start = (...words: string[]) => launch(repository.root, [...modelFlags, "run", ...words]);
  return {
    repository,
    model,
    modelFlags,
    assay,
    /** `assay run`, in the background. */
    start,
    /** `assay run`, to its end. */
    run: (...words: string[]) => start(...words).ended,
    status: async () => (await assay("status", "--json")).json,
  };
}

/** A step that keeps its reply back, so that a test can act while the request is in flight. */
export function held(reply: ScriptedReply) {
  let isReached = false;
  let release = () => {};
  const released = new Promise<void>((resolve) => {
    release = resolve;
  });
  const step: Step = async () => {
    isReached = true;
    await released;
    return reply;
  };
  return { step, release, reached: () => vi.waitUntil(() => isReached, { timeout: 60_000 }) };
}

export function expectNoStack(text: string) {
  expect(text).not.toMatch(/^\s+at .*:\d+:\d+/m);
}

/** A receipt's word on the changed lines. On a busy machine the default time may reach none of them. */
export const linesMeasured = /held by tests|whether tests hold/;
