// From an activity entry on disk to the sidebar's next frame, in the installed extension.
// Usage: npm run package && npm run bench -- sidebar. It needs what the editor tests need.
import { setTimeout as delay } from "node:timers/promises";
import { type Browser, chromium } from "playwright-core";
import { openLaneStore } from "../src/objective/store/lane-store.ts";
import { openRepository } from "../src/platform/repository.ts";
import { findOnPath, startEditor } from "../test/editor/support/code-server.ts";
import { story } from "../test/objective/story.ts";
import { testRepository } from "../test/support/repository.ts";
import { isolateEnvironment, removeScratch } from "../test/support/scratch.ts";

const limitMs = 100;
const rounds = 60;
const toolResult = "A line of what a tool returned.\n".repeat(60);

/** A window on a run with that many entries. The result adds one, as another process would, and times it. */
async function windowWith(entries: number, browser: Browser, url: string): Promise<() => Promise<number>> {
  const { root } = testRepository({ "README.md": "A project\n" });
  const store = openLaneStore(await openRepository(root), "main", console.warn);
  const { run } = story().finish();
  store.journal.put(run);
  let count = 0;
  const add = () =>
    store
      .activity(run.id)
      .append({ at: 0, turn: 1, kind: "tool", text: `Call ${++count}.`, detail: toolResult });
  while (count < entries) add();

  const page = await browser.newPage({ viewport: { width: 1280, height: 1000 } });
  await page.goto(`${url}/?folder=${encodeURIComponent(root)}`);
  await page.locator('.activitybar .action-item:has(a[aria-label^="Assay"])').click({ timeout: 120_000 });
  const list = page
    .frameLocator('iframe.webview[src*="purpose=webviewView"]')
    .frameLocator("#active-frame")
    .getByRole("list", { name: "Entries" });
  await list.waitFor({ timeout: 120_000 });

  return async () => {
    const watching = await list.evaluateHandle(
      (element, text) => {
        const drawnAt = new Promise<number>((resolve) => {
          const observer = new MutationObserver(() => {
            if (!element.lastElementChild?.textContent?.includes(text)) return;
            observer.disconnect();
            requestAnimationFrame(() => setTimeout(() => resolve(Date.now())));
          });
          observer.observe(element, { childList: true });
        });
        return { drawnAt };
      },
      `Call ${count + 1}.`,
    );
    // The lane is polled, so entries must come at every point of its cycle.
    await delay(50 + Math.random() * 50);
    const addedAt = Date.now();
    add();
    return (await watching.evaluate(({ drawnAt }) => drawnAt)) - addedAt;
  };
}

isolateEnvironment();
const editor = await startEditor({ extensions: [] });
const browser = await chromium.launch({
  executablePath:
    process.env.ASSAY_TEST_CHROMIUM || findOnPath("chromium", "chromium-browser", "google-chrome"),
});
try {
  const contenders = [];
  for (const entries of [10, 10_000])
    contenders.push({
      entries,
      measure: await windowWith(entries, browser, editor.url),
      samples: [] as number[],
    });
  // The editor is still starting its own extensions.
  await delay(5000);
  for (let round = 0; round < rounds; round++) {
    for (const { measure, samples } of contenders) samples.push(await measure());
  }
  for (const { entries, samples } of contenders) {
    const at = (share: number) => samples.toSorted((a, b) => a - b)[Math.ceil(share * rounds) - 1];
    console.log(
      `From ${entries} entries: median ${at(0.5)} ms, 95th percentile ${at(0.95)} ms, slowest ${at(1)} ms`,
    );
    if (at(0.95) > limitMs) process.exitCode = 1;
  }
} finally {
  await browser.close();
  await editor.stop();
  removeScratch();
}
