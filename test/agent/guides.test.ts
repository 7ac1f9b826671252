import { expect, test } from "vitest";
import { compacted } from "../../src/agent/compaction.ts";
import { openTranscript } from "../../src/agent/conversation.ts";
import { pathsIn } from "../../src/agent/guides.ts";
import { call, say } from "../support/model-server.ts";
import { agentPlaying } from "./scenario.ts";

test("a folder's instructions come with the first result from there, and again only after compaction", async () => {
  const [other, inside] = [call("read", { path: "b.js" }), call("read", { path: "./lib/a.js" })];
  const agent = await agentPlaying(
    [other, inside, other, say("Done."), inside, say("Done."), inside, say("Done.")],
    { "b.js": "b", "lib/a.js": "a" },
    undefined,
    async (paths) => (paths.includes("lib/a.js") ? { "lib/": "No classes." } : {}),
  );
  const told = () =>
    agent.results().map((result) => /instructions for lib\/\n(.*)/.exec(String(result))?.[1]);

  await agent.turn();
  agent.restart();
  await agent.turn();
  expect(told()).toEqual([undefined, "No classes.", undefined, undefined]);

  const transcript = openTranscript(agent.sessionDir);
  transcript.replace(await compacted(transcript.history(), {}, 10, 8000));
  agent.restart();
  await agent.turn();
  expect(told().at(-1)).toBe("No classes.");
});

test.each([
  ["cd app && npm test", ["app"]],
  ["sed -n 1,5p 'lib/a.js'|grep x>out/b", ["lib/a.js", "out/b"]],
  ["cat <<EOF > lib/a.js\nimport 'other/b'\nEOF", ["lib/a.js"]],
])("the command %j names %j", (command, paths) => {
  expect(pathsIn({ command })).toEqual(paths);
});
