// Assay's own time in `verify` with a large node_modules, beside one `cp -R` of that folder.
import { execFileSync } from "node:child_process";
import { openRepository } from "../src/platform/repository.ts";
import { testRepository } from "../test/support/repository.ts";
import { scratchFolder, writeFiles } from "../test/support/scratch.ts";
import { elapsedMs, isolated, median, repeat, report } from "./support/figures.ts";
import { ownVerifyMs } from "./support/own-time.ts";

const fileCount = Number(process.argv[2] ?? 20_000);
const rounds = 5;

await isolated(async () => {
  const packages = scratchFolder("packages");
  for (let n = 0; n < fileCount; n++)
    writeFiles(packages, { [`package${Math.floor(n / 40)}/part${n % 4}/file${n}.js`]: "x".repeat(4000) });
  const { root, base, commit } = testRepository({ "index.js": "// Base" });
  const repository = await openRepository(root);
  const verifyChange = (round: number) =>
    ownVerifyMs(repository, base, commit({ "index.js": `// Change ${round}` }), {
      setup: [`cp -R "${packages}" node_modules`],
    });

  const [firstMs, ...warmMs] = await repeat(1 + rounds, verifyChange);
  const copyMs = await elapsedMs(() => execFileSync("cp", ["-R", packages, scratchFolder("copy")]));
  const shown = { unit: "ms", beside: [{ name: "cp -R", value: copyMs }] };
  report({ ...shown, name: `The first verify with ${fileCount} installed files`, value: firstMs });
  report({ ...shown, name: "A new tree, warm", value: median(warmMs) });
});
