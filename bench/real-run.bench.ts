// A whole run on a published package: its real bug, the next release's test, and that release's fix as the
// scripted agent's edit. Nothing is configured.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { execa, execaNode } from "execa";
import { modelServer, say, write } from "../test/support/model-server.ts";
import { testRepository } from "../test/support/repository.ts";
import { isolateEnvironment, removeScratch } from "../test/support/scratch.ts";
import { fetchNpmRelease } from "./support/npm-release.ts";

const release = {
  name: "minimist",
  broken: "1.2.5",
  fixed: "1.2.6",
  test: "test/proto.js",
  source: "index.js",
};
const objective = "Stop arguments from polluting Function.prototype through a constructor key";

isolateEnvironment();
const [broken, fixed] = await Promise.all([
  fetchNpmRelease(release.name, release.broken),
  fetchNpmRelease(release.name, release.fixed),
]);
const fromFix = (path: string): string => readFileSync(join(fixed, path), "utf8");
const { root } = testRepository({ [release.test]: fromFix(release.test) }, broken);
const model = await modelServer({
  agent: [
    write(release.source, fromFix(release.source)),
    say("Finished."),
    say("Constructor keys are now refused."),
  ],
});
const assay = (...words: string[]) =>
  execaNode(process.env.ASSAY_TEST_CLI ?? "", words, { cwd: root, stderr: "inherit", reject: false });

console.log(
  `${release.name} ${release.broken} with ${release.test} from ${release.fixed}. The model is scripted.\n`,
);
const modelFlags = ["--model", "openai-compatible/scripted", "--base-url", model.baseUrl];
const startedAt = performance.now();
const run = JSON.parse((await assay("run", objective, "--json", "--sandbox", "off", ...modelFlags)).stdout);
const runSeconds = (performance.now() - startedAt) / 1000;
console.log(`\n${(await assay("status")).stdout}\n${(await assay("apply")).stdout}`);

const plainStartedAt = performance.now();
const plain = await execa("npm", ["install-test", "--no-package-lock"], { cwd: root, reject: false });
const plainSeconds = (performance.now() - plainStartedAt) / 1000;
console.log(`\nThe run took ${runSeconds.toFixed(1)} s.`);
console.log(
  `A plain install and test of the applied change took ${plainSeconds.toFixed(1)} s and exited ${plain.exitCode}.`,
);

model.close();
removeScratch();
process.exitCode = run.status === "complete" && run.verdict.proven && plain.exitCode === 0 ? 0 : 1;
