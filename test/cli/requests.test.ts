import { expect, test } from "vitest";
import { fix, objective, scenario } from "../support/cli.ts";
import { say } from "../support/model-server.ts";
import { fixedSum } from "../support/repository.ts";
import { onTerminal, withTerminal } from "../support/terminal.ts";
import { quickSumWith } from "./quick.ts";

const files = quickSumWith("env: [DATABASE_URL]\n");
/** Exit 5 shows that the run went on, and spares the rest of it. */
const oneRequest = ["--requests", "1"];
const verify = ["verify", "--sandbox", "off"];

test("off a terminal, verify names the requests and exits 2 until they are allowed once", async () => {
  const { assay, repository } = await scenario({ files });
  repository.write(fixedSum);

  expect(await assay(...verify)).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining("env DATABASE_URL"),
  });
  expect((await assay(...verify, "--allow-requests")).exitCode).toBe(0);
  expect((await assay(...verify)).exitCode).toBe(0);
});

withTerminal("on a terminal, verify asks, and goes on only after a yes", async () => {
  const { repository } = await scenario({ files });
  repository.write(fixedSum);

  expect((await onTerminal(repository.root, verify, "\n")).exitCode).toBe(2);
  expect(await onTerminal(repository.root, verify, "y\n")).toMatchObject({
    exitCode: 0,
    stdout: expect.stringContaining("env DATABASE_URL"),
  });
});

test("a run that waits for its requests goes on with resume --allow-requests", async () => {
  const { assay, run } = await scenario({ files });

  expect((await run(objective)).exitCode).toBe(3);
  expect((await assay("resume", "--allow-requests", ...oneRequest)).exitCode).toBe(5);
});

withTerminal("on a terminal, a run asks and goes on", async () => {
  const { repository, modelFlags } = await scenario({ files });

  expect(
    (await onTerminal(repository.root, [...modelFlags, "run", objective, ...oneRequest], "y\n")).exitCode,
  ).toBe(5);
});

test("a run whose base needs an ignored .env asks for it, and completes once it is approved", async () => {
  const check = `[ -f .env ] && . ./.env\n[ -n "$SHOP_TOKEN" ] || exit 3\necho Checking; grep -F 'a + b' sum.js\n`;
  const { assay, run, repository } = await scenario({
    files: { ...quickSumWith(""), "check.sh": check, ".gitignore": ".env\n" },
    agent: [fix, ...Array(4).fill(say("sum now adds."))],
  });
  repository.write({ ".env": "SHOP_TOKEN=hunter2hunter2\n" });

  expect((await run(objective, "--json")).json).toMatchObject({
    status: "blocked",
    question: { message: expect.stringContaining("`copy: [.env]`") },
  });
  await assay("approve");

  expect((await assay("resume", "--json")).json.status).toBe("complete");
});
