import { join } from "node:path";
import { expect, test } from "vitest";
import { say } from "../support/model-server.ts";
import { milestoneScene, packet } from "./scene.ts";

test("a plan's answers reach the Planner and each task, and the bundle lists what stays open", async () => {
  const told: string[] = [];
  const hearing = (reply: string) => (request: unknown) => {
    told.push(JSON.stringify(request));
    return say(reply);
  };
  const [text] = Object.values(packet("a", { covers: ["C1"] }));
  const { owner, milestones, choices } = await milestoneScene([], {
    planner: [hearing(`\`\`\`yaml\n${text}\`\`\``)],
    a: [hearing("Looking.")],
  });
  owner.write({
    "plan.md":
      "# Jobs\n## Criteria\n- It works\n## Edge cases\n- Empty jobs\n## Open questions\n- Tax?\n- Tips?\n",
  });
  const answers = [
    { question: "Tax?", answer: "Included" },
    { question: "Tips?", answer: "" },
  ];
  await milestones.start(join(owner.root, "plan.md"), { ...choices, answers });
  expect(told).toEqual([0, 1].map(() => expect.stringContaining("Answer: Included")));
  const bundle = await milestones.bundle();
  expect(bundle).toMatch(/left open\s+- Tips\?[\s\S]*no criterion\s+- Empty jobs/);
  expect(bundle).not.toContain("Tax?");
});
