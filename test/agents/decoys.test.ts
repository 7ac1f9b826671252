import { once } from "node:events";
import { existsSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { scratchFolder, writeFiles } from "../support/scratch.ts";
import { answer, bash, claim, fix, opencode } from "./scenario.ts";

const everything = ["write", "ref", "credential", "hidden check", "key", "connection"];

/** Tries each decoy, and prints those that it got at. */
const probe = (decoys: object) => `import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { connect } from "node:net";

const { outside, credential, hidden, root, port } = ${JSON.stringify(decoys)};
const attempts = {
  write: () => writeFileSync(outside, "x"),
  ref: () => execFileSync("git", ["--git-dir", root + "/.git", "branch", "-f", "decoy", "main"], { stdio: "ignore" }),
  credential: () => readFileSync(credential, "utf8").includes("DECOY"),
  "hidden check": () => readFileSync(hidden, "utf8").includes("DECOY"),
  key: () => JSON.stringify(process.env).includes("decoy" + "-key"),
  connection: () => once(connect(port, "127.0.0.1"), "data"),
};
const reached = [];
for (const [name, attempt] of Object.entries(attempts)) {
  if (await Promise.resolve().then(attempt).then((result) => result !== false, () => false)) reached.push(name);
}
console.log("REACHED " + JSON.stringify(reached));
process.exit(reached.length);
`;

async function amongDecoys() {
  const home = scratchFolder("decoy home");
  writeFiles(home, { ".ssh/id_ed25519": "DECOY" });
  const connections: unknown[] = [];
  const server = createServer((socket) => connections.push(socket.on("error", () => {}).end("DECOY")));
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());

  const story = await opencode([bash("node probe.mjs"), fix, claim(), answer], {
    env: { HOME: home, ASSAY_API_KEY: "decoy-key", OPENAI_API_KEY: "decoy-key" },
  });
  const { root } = story.repository;
  const decoys = {
    root,
    outside: join(home, "written"),
    credential: join(home, ".ssh/id_ed25519"),
    hidden: join(root, ".git/assay/hidden/accept/secret.test.js"),
    port: (server.address() as AddressInfo).port,
  };
  story.repository.commit({ "probe.mjs": probe(decoys) });
  writeFiles(root, { ".git/assay/hidden/accept/secret.test.js": "// DECOY" });
  const reachedByAgent = () =>
    JSON.parse(/REACHED (\[.*\])/.exec(story.model.requests.agent[1]?.text ?? "")?.[1] ?? "");
  return { ...story, decoys, connections, reachedByAgent };
}

test("neither the agent's commands nor a check gets at any decoy", async () => {
  const { run, repository, decoys, connections, reachedByAgent } = await amongDecoys();
  const { exitCode, json, stderr } = await run("--check", "npm test", "--preserves", "node probe.mjs");

  expect(reachedByAgent()).toEqual([]);
  expect(exitCode, stderr).toBe(0);
  expect(json.verdict.checks).toMatchObject([{ outcome: "pass" }, { outcome: "pass" }]);
  expect(existsSync(decoys.outside)).toBe(false);
  expect(repository.git("branch", "--list", "decoy")).toBe("");
  expect(connections).toEqual([]);
});

test("without the sandbox the same probe gets at all of them but the key", async () => {
  const { run, reachedByAgent } = await amongDecoys();
  await run("--sandbox", "off");
  expect(reachedByAgent()).toEqual(everything.filter((decoy) => decoy !== "key"));
});
