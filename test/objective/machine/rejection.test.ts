import { expect, test } from "vitest";
import { story } from "../story.ts";

test("a change whose finding the Owner rejected does not complete, however often it comes back", () => {
  const findings = [{ id: "f1", kind: "test-gone", severity: "review", message: "A test is gone" }];
  const it = story();
  const insist = () => {
    while (it.doing === "work") it.reply("That test was redundant.").checks("review", { findings });
  };
  insist();
  expect(it.view.question.category).toBe("approval");

  expect(it.command("reject", { why: "Keep that test" }).resume().prompt).toContain("Keep that test");
  insist();

  expect(it.view.status).toMatch(/blocked|paused/);
});
