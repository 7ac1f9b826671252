// Time to the first byte of a scripted model's reply, directly and through the proxy, in alternation.
// The client, the proxy and the server share one process. The account is in memory, so no journal is written.
import { unlimitedAccount } from "../src/model/account.ts";
import { startProxy } from "../src/model/proxy/proxy.ts";
import { modelServer } from "../test/support/model-server.ts";
import { median, report } from "./support/figures.ts";

const warmUps = 30;
const rounds = 200;
const server = await modelServer({});
const choice = { id: "openai-compatible/m", baseUrl: server.baseUrl };
const proxy = await startProxy({ choice, access: { key: async () => undefined }, role: "executor" });

async function firstByteMs(baseUrl: string, body: string): Promise<number> {
  const headers = { authorization: `Bearer ${proxy.token}` };
  const startedAt = performance.now();
  const response = await fetch(`${baseUrl}/chat/completions`, { method: "POST", headers, body });
  const elapsedMs = performance.now() - startedAt;
  const text = await response.text();
  if (!response.ok) throw new Error(text);
  server.requests.agent.length = 0;
  return elapsedMs;
}

const p95 = (times: number[]) => times.toSorted((a, b) => a - b)[Math.floor(times.length * 0.95)];
const message = (n: number) => ({ role: "user", content: `const value${n} = compute(${n});\n`.repeat(32) });

for (const [length, contextCeiling] of [
  [1, null],
  [30, null],
  [150, null],
  [150, 64_000],
] as const) {
  const unlimited = unlimitedAccount();
  const account = { ...unlimited, headroom: () => ({ ...unlimited.headroom(), contextCeiling }) };
  proxy.open({ account, refusalStatus: 402, toolsBlocked: false, onStop: console.error });
  const history = Array.from({ length: length - 1 }, (_, n) => message(n));
  const direct: number[] = [];
  const added: number[] = [];
  let body = "";
  for (let round = 0; round < warmUps + rounds; round++) {
    body = JSON.stringify({ model: "m", stream: true, messages: [...history, message(length + round)] });
    const directMs = await firstByteMs(server.baseUrl, body);
    const proxiedMs = await firstByteMs(proxy.baseUrl, body);
    if (round < warmUps) continue;
    direct.push(directMs);
    added.push(proxiedMs - directMs);
  }
  await proxy.shut();
  const name = `${Math.round(body.length / 1000)} kB${contextCeiling ? ", counted against a ceiling" : ""}`;
  report({
    name: `The proxy adds to ${name}`,
    value: median(added),
    unit: "ms",
    beside: [
      { name: "p95", value: p95(added) },
      { name: "a direct request", value: median(direct) },
    ],
    goals: [5],
  });
}
await proxy.close();
server.close();
