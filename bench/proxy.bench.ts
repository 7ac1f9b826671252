// Time to the first byte of a scripted model's reply, directly and through the proxy, in alternation.
// The client, the proxy and the server share one process. The account is in memory, so no journal is written.
import { unlimitedAccount } from "../src/model/meter.ts";
import { startProxy } from "../src/model/proxy/proxy.ts";
import { modelServer } from "../test/support/model-server.ts";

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

const percentile = (times: number[], share: number) =>
  [...times].sort((a, b) => a - b)[Math.floor(times.length * share)]?.toFixed(1);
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
  console.log(
    `${name}: direct ${percentile(direct, 0.5)} ms; the proxy adds ${percentile(added, 0.5)} ms (p95 ${percentile(added, 0.95)})`,
  );
}
await proxy.close();
server.close();
