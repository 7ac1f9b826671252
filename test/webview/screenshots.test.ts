import { expect } from "vitest";
import { openPage, pageTest } from "./support/host.ts";

const picture = (height: number) => ({
  address: `data:image/svg+xml,<svg xmlns="http://www.w3.org/2000/svg" width="1200" height="${height}"/>`,
});

async function openPair(after: object = picture(1600)) {
  const pairs = [{ page: "/checkout", viewport: "1200x800", before: picture(800), after }];
  const webview = await openPage("screenshots", { check: "page", pairs }, 860);
  const { page } = webview;
  await page.locator("img").evaluateAll((images) => Promise.all(images.map((image) => image.decode())));
  const widths = () =>
    page
      .locator("img")
      .evaluateAll((images) => images.map((image) => Math.round(image.getBoundingClientRect().width)));
  const scrolls = () =>
    page.locator(".pane").evaluateAll((panes) => panes.map((pane) => [pane.scrollLeft, pane.scrollTop]));
  return { webview, page, widths, scrolls };
}

pageTest("keys and buttons zoom both sides alike", async () => {
  const { webview, page, widths } = await openPair();
  expect(await widths()).toEqual([400, 400]);
  const seen = [];
  for (const key of ["+", "1", "=", "Control+-", "-", "0"]) {
    await page.keyboard.press(key);
    seen.push(await widths());
  }
  expect(seen).toEqual([600, 1200, 1800, 1800, 1200, 400].map((width) => [width, width]));
  await webview.button("Zoom In (+)").dblclick();
  expect([await webview.text("Zoom"), await widths()]).toEqual(["75%", [900, 900]]);
  expect(await webview.unreached()).toEqual([]);
  expect(await webview.violations()).toEqual([]);
});

pageTest(
  "a click or the wheel zooms in on that spot, and the other side follows as far as it can",
  async () => {
    const { page, widths, scrolls } = await openPair();
    const after = page.getByAltText("after the change");
    await after.click({ position: { x: 199, y: 99 } });
    expect(await widths()).toEqual([2400, 2400]);
    const spot = [expect.closeTo(1000, -2), expect.closeTo(500, -2)];
    await expect.poll(scrolls).toEqual([spot, spot]);

    await page.keyboard.down("Control");
    await page.mouse.wheel(0, -100);
    await expect.poll(widths).toEqual([3600, 3600]);
    await page.keyboard.up("Control");

    await after.evaluate((image) => image.parentElement.scrollTo(0, 4000));
    await expect.poll(async () => (await scrolls())[0][0]).toBe(0);
    await page.evaluate(
      () => new Promise((drawn) => requestAnimationFrame(() => requestAnimationFrame(drawn))),
    );
    expect((await scrolls())[1]).toEqual([0, 4000]);
    await page.mouse.down();
    await page.mouse.up();
    expect(await widths()).toEqual([400, 400]);
  },
);

pageTest("a side with no picture says why, at any width", async () => {
  const { webview, page } = await openPair({ absent: "missing" });
  expect(await page.locator("figure").last().innerText()).toContain("file is missing");
  expect(await webview.clipped(400, 300, 220)).toEqual([]);
});
