import { expect, test } from "vitest";
import { scenario } from "./scenario.ts";

test("a run says when UI files changed and nothing looked at a page", async () => {
  const { verify } = await scenario({ "a.txt": "a" }, { check: { run: "exit 0" } });

  const { gaps } = await verify({ "app.css": "", "test/app.test.tsx": "" }, { inRun: true });

  expect(gaps).toContain("app.css changed, and no rendered check looked at a page.");
});
