import { resolve } from "node:path";
import { expect, test } from "vitest";
import { launch } from "../support/cli.ts";
import { testRepository } from "../support/repository.ts";

test("without a browser the verdict is inconclusive, and both it and doctor give the fix", async () => {
  const { root, write } = testRepository({
    ".assay/config.yaml":
      "checks:\n  page:\n    render: { start: node app.js, url: http://localhost:5173 }\n",
  });
  write({ "index.html": "<h1>Orders</h1>" });
  const assay = (...words: string[]) =>
    launch(root, ["--sandbox", "off", ...words], { CHROME_PATH: resolve(root, "no-browser") }).ended;

  const [verified, doctor] = await Promise.all([assay("verify"), assay("doctor")]);

  expect(verified.exitCode).toBe(4);
  expect(doctor.stdout).toMatch(/^broken +browser: CHROME_PATH is/m);
  for (const { stdout } of [verified, doctor])
    expect(stdout).toContain("Install Chrome, Edge or Chromium, or set CHROME_PATH");
});
