import { join } from "node:path";
import { expect } from "vitest";
import { openProject } from "../../src/assay.ts";
import type { ReviewSnapshot } from "../../src/protocol/webview.ts";
import { brokenSum, testRepository } from "../support/repository.ts";
import { openPage, pageTest } from "./support/host.ts";

const long = "packages/arithmetic/src/operations/addition/with_carry/sum_of_two_numbers.js";

const plan = `---
checks:
  the-sums-of-all-small-numbers: node --test ${long}
---
# Make sum add its arguments, whichever way round they are given

| Call | Result | File | Notes |
| --- | --- | --- | --- |
| \`sum(2, 3)\` | 5 | ${long} | It subtracts today |

\`\`\`
node ${long}
\`\`\`

## Open questions
- Should it take more than two numbers, as ${long} does?

## Acceptance criteria
- \`sum(2, 3)\` is 5 (check: the-sums-of-all-small-numbers)
`;

async function reviewed(): Promise<ReviewSnapshot> {
  const { root } = testRepository({ ...brokenSum, "plan.md": plan });
  const review = await (await openProject(root)).plans.read(join(root, "plan.md"));
  return { document: "plan.md", review, failure: null, refusal: null, busy: null, hasPlannotator: true };
}

pageTest("a review cuts off no words, and works by keyboard and in each theme", async () => {
  const refusal = `The Planner's request failed. Could not reach http://127.0.0.1:8080/${long}.`;
  const webview = await openPage("review", { ...(await reviewed()), refusal });
  await webview.photograph("plan-review");
  expect(await webview.clipped(220, 300, 400, 900)).toEqual([]);
  await webview.resize(220);
  expect(await webview.unreached()).toEqual([]);
  expect(await webview.violations()).toEqual([]);
});

pageTest("work on a review can be cancelled from it, and says so at once", async () => {
  const snapshot = await reviewed();
  const webview = await openPage("review", snapshot);
  const state = () => webview.page.getByRole("status").innerText();
  const cancel = webview.page.getByText("Cancel", { exact: true });
  const busy = { reviewId: snapshot.review?.id, action: "check" };
  expect(await cancel.count()).toBe(0);

  await webview.show({ ...snapshot, busy });
  expect(await state()).toContain("Running the checks");
  await cancel.click();
  expect(await webview.sent()).toEqual([{ type: "cancel" }]);

  await webview.show({ ...snapshot, busy: { ...busy, isCancelling: true } });
  expect(await state()).toContain("Cancelling");
  expect(await cancel.count()).toBe(0);
});
