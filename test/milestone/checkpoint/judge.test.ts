import { expect, onTestFinished, test } from "vitest";
import { judgePacket } from "../../../src/milestone/checkpoint/check.ts";
import { unlimitedAccount } from "../../../src/model/account.ts";
import { meter } from "../../../src/model/meter.ts";
import { openModel } from "../../../src/model/open.ts";
import { modelServer, say } from "../../support/model-server.ts";
import { scratchFolder } from "../../support/scratch.ts";
import { packet, parsed } from "./scenario.ts";

async function judged(reply: string) {
  const server = await modelServer({ judge: [say(reply)] });
  onTestFinished(server.close);
  const opened = await openModel(
    { id: "openai-compatible/m", baseUrl: server.baseUrl },
    { key: async () => undefined },
  );
  const model = meter(opened, "evaluator", unlimitedAccount());
  const judge = {
    model,
    sessionDir: scratchFolder(),
    timeoutMs: 60_000,
    signal: new AbortController().signal,
  };
  const result = await judgePacket(judge, {
    packet: parsed(packet()),
    record: [],
    instructions: "Be brief.",
  });
  return { result, requests: server.requests.judge };
}

test("met needs no entries, and takes one call with the packet quoted", async () => {
  const { result, requests } = await judged('{"verdict": "met"}');
  expect(result).toEqual([]);
  expect(requests.map(({ text }) => text)).toEqual([expect.stringContaining("| objective: Make sum add.")]);
});

test("any other verdict's reason is a finding", async () => {
  const { result } = await judged('{"verdict": "impossible", "reason": "It asks for both."}');
  expect(result).toMatchObject([{ layer: "judgement", task: "a", message: "It asks for both." }]);
});

test("an unusable reply is a failure, never a pass", async () => {
  expect((await judged("Looks fine!")).result).toMatchObject({ kind: "failure" });
});
