import { truncateSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { expectNoStack, objective, scenario } from "../support/cli.ts";
import { brokenSum } from "../support/repository.ts";

/** Sparse, so that it takes no room, and larger than Node can read at once. */
const grow = (file: string) => truncateSync(file, 3 * 2 ** 30);

test("input past a limit on size is refused with the limit, before any request", async () => {
  const { repository, assay, run, model } = await scenario({
    files: {
      ...brokenSum,
      ".assay/config.yaml": "checks:\n  secret: { run: node --test, hidden: secret }\n",
    },
  });
  const expectRefusal = async (result: ReturnType<typeof assay>, limit: RegExp) => {
    const { exitCode, stdout, stderr } = await result;
    expect(exitCode).not.toBe(0);
    expect(stdout + stderr).toMatch(limit);
    expectNoStack(stderr);
  };
  const large = [".git/assay/hidden/secret/a.test.js", ".git/plan.md", ".assay/tasks/large.yaml"];
  repository.write({
    ...Object.fromEntries(large.map((path) => [path, ""])),
    ".git/info/exclude": "tasks\n",
  });
  for (const path of large) grow(join(repository.root, path));

  await expectRefusal(run(objective), /hidden tests.*larger than 64 MB/);
  await expectRefusal(run("--plan", ".git/plan.md"), /larger than 256 KB/);
  repository.write({ ".git/marks.md": `# Plan\n\n${"*_".repeat(100_000)}` });
  await expectRefusal(run("--plan", ".git/marks.md"), /paragraph has more than 2000/);
  await expectRefusal(assay("milestone", "check", "--sandbox", "off"), /large\.yaml.*not a small/s);
  repository.write(
    Object.fromEntries(Array.from({ length: 2000 }, (_, n) => [`.assay/tasks/t${n}.yaml`, ""])),
  );
  await expectRefusal(assay("milestone", "check", "--sandbox", "off"), /2,001 packets.*limit is 2,000/);
  expect(model.requests.agent).toEqual([]);
});
