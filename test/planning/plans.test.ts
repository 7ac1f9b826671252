import { expect, test } from "vitest";
import { unwrapPlan } from "../../src/planning/plans.ts";

const plain = "# Sum\n\n```sh\nnpm test\n```\n\n## Acceptance criteria\n- It adds\n";
const withFrontMatter = `---\nchecks:\n  c: npm test\n---\n${plain}`;

test.each([
  ["alone", (plan: string) => plan],
  ["after a preamble", (plan: string) => `Here is the plan:\n\n${plan}`],
  ["in a fence", (plan: string) => `\`\`\`markdown\n${plan}\`\`\``],
  ["in a bare fence amid talk", (plan: string) => `Sure.\n\`\`\`\`\n${plan}\`\`\`\`\nAnything else?`],
  ["with CRLF", (plan: string) => plan.replaceAll("\n", "\r\n")],
])("a plan is found %s", (_, wrap) => {
  for (const plan of [plain, withFrontMatter]) expect(unwrapPlan(wrap(plan))).toBe(plan);
});

test("a plan without a title keeps its introduction", () => {
  const plan = "Make sum add.\n\n## Acceptance criteria\n- It adds\n";
  expect(unwrapPlan(plan)).toBe(plan);
});
