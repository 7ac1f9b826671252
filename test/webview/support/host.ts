import { join } from "node:path";
import axe from "axe-core";
import { type Browser, chromium, type Page } from "playwright-core";
import { expect, onTestFinished } from "vitest";
import { type PageName, pageHtml } from "../../../src/editor/page-html.ts";
import { findBrowser } from "../../../src/platform/browser.ts";
import { pageMessageSchema, reviewMessageSchema } from "../../../src/protocol/webview.ts";
import { testWith } from "../../support/installed.ts";
import { clippedIn, unreachedIn } from "./inspect.ts";
import variables from "./themes.json";

/** In the order of the values in `themes.json`, which are those of the editor's default themes. */
export const themes = ["light", "dark", "high-contrast"] as const;
export type Theme = (typeof themes)[number];

const installed = findBrowser();
const executablePath = typeof installed === "string" ? installed : "chromium";

export const pageTest = testWith(executablePath, "--version");

/** The test answers every request itself, so none leaves the browser. */
const origin = "https://webview.invalid";

/** What the editor's own sheet sets for every webview. */
const editorStyles = `@layer editor {
  body { padding: 0 20px; color: var(--vscode-editor-foreground) }
  img { max-width: 100%; max-height: 100% }
  code { padding: 1px 3px; border-radius: 4px }
  ::-webkit-scrollbar { width: 10px; height: 10px }
  ::-webkit-scrollbar-thumb { background: #8886 }
}`;

/** The toolkit probes the browser with an empty `<style>`, which the policy refuses. */
const emptySheet = "sha256-47DEQpj8HBSa+/TImW+5JCeuQeRkm5NMpJWZG3hSuFU=";

let launched: Promise<Browser> | undefined;

/** Playwright ends it with the process. */
function browser(): Promise<Browser> {
  launched ??= chromium.launch({ executablePath, ignoreDefaultArgs: ["--hide-scrollbars"] });
  return launched;
}

/** A webview's real bundle under its real content policy. An error in the page fails the test. */
export async function openPage(name: PageName, snapshot: object, widthPx = 300): Promise<Webview> {
  const viewport = { width: widthPx, height: 900 };
  const page = await (await browser()).newPage({ viewport, reducedMotion: "reduce" });
  const errors: string[] = [];
  page.setDefaultTimeout(20_000);
  page.on("pageerror", (error) => errors.push(error.message));
  page.on("console", (message) => message.type() === "error" && errors.push(message.text()));
  onTestFinished(async () => {
    await page.close();
    expect(errors.filter((error) => !error.includes(emptySheet))).toEqual([]);
  });
  await page.route("**/*", (route) => {
    const file = route.request().url().replace(`${origin}/`, "");
    if (file === "") return route.fulfill({ contentType: "text/html", body: pageHtml(name, origin, String) });
    if (![`${name}.js`, `${name}.css`].includes(file)) return route.abort();
    return route.fulfill({ path: join(process.env.ASSAY_TEST_WEBVIEWS ?? "", file) });
  });
  await page.addInitScript(standInHost, editorStyles);
  await page.goto(origin);
  const webview = new Webview(page, name);
  expect(await webview.sent()).toEqual([{ type: "ready" }]);
  await webview.wear("light");
  await webview.show(snapshot);
  return webview;
}

/** Runs in the page. */
function standInHost(styles: string) {
  const sheet = new CSSStyleSheet();
  sheet.replaceSync(styles);
  document.adoptedStyleSheets.push(sheet);
  const sent: unknown[] = [];
  const acquireVsCodeApi = () => ({
    postMessage: (message: unknown) => sent.push(message),
    getState: () => JSON.parse(sessionStorage.draft ?? "null") ?? undefined,
    setState: (draft: unknown) => sessionStorage.setItem("draft", JSON.stringify(draft)),
  });
  Object.assign(window, { sent, acquireVsCodeApi });
}

export class Webview {
  readonly page: Page;
  readonly #name: PageName;

  constructor(page: Page, name: PageName) {
    this.page = page;
    this.#name = name;
  }

  /** Resolves when the page has drawn it. */
  async show(snapshot: object) {
    await this.page.evaluate((data) => {
      postMessage(data);
      return new Promise((drawn) => addEventListener("message", () => drawn(null), { once: true }));
    }, snapshot);
  }

  /** What the page has said since the last call. A message that the real host would refuse throws. */
  async sent() {
    const schema = this.#name === "review" ? reviewMessageSchema : pageMessageSchema;
    return (await this.page.evaluate<unknown[]>("sent.splice(0)")).map((message) => schema.parse(message));
  }

  async wear(theme: Theme) {
    const values = Object.entries(variables).map(([name, each]) => [name, each[themes.indexOf(theme)]]);
    await this.page.evaluate(
      ([kind, pairs]) => {
        for (const [name, value] of pairs)
          document.documentElement.style.setProperty(`--vscode-${name}`, value);
        document.body.dataset.vscodeThemeKind = kind;
        document.body.className = kind;
      },
      [`vscode-${theme}`, values] as const,
    );
  }

  resize(widthPx: number, heightPx = 900) {
    return this.page.setViewportSize({ width: widthPx, height: heightPx });
  }

  button(name: string | RegExp) {
    return this.page.getByRole("button", { name, exact: true });
  }

  /** The text in view under this label. */
  text(label: string) {
    return this.page.locator(`[aria-label="${label}"]`).first().innerText();
  }

  unfold() {
    return this.page.evaluate(() => {
      for (const details of document.querySelectorAll("details")) details.open = true;
    });
  }

  /** The text that is cut off, or runs over an edge, at any of these widths. */
  async clipped(...widthsPx: number[]) {
    const found: string[] = [];
    for (const widthPx of widthsPx) {
      await this.resize(widthPx);
      found.push(...(await this.page.evaluate(clippedIn)).map((text) => `${widthPx} px: ${text}`));
    }
    return found;
  }

  /** The controls that Tab never gets to, or gets to with no mark or under something else. */
  async unreached(key: "Tab" | "Shift+Tab" = "Tab") {
    const walk = await this.page.evaluateHandle(unreachedIn);
    const stops = await walk.evaluate(({ stops }) => stops);
    for (let stop = 0; stop < stops; stop++) await this.page.keyboard.press(key);
    return walk.evaluate(({ end }) => end());
  }

  /** What axe-core objects to. Only contrast differs between themes. */
  async violations() {
    if (await this.page.evaluate("!window.axe")) await this.page.evaluate(axe.source);
    const found: string[] = [];
    for (const theme of themes) {
      await this.wear(theme);
      const options = {
        resultTypes: ["violations"],
        ...(theme !== "light" && { runOnly: "color-contrast" }),
      };
      const { violations } = await this.page.evaluate<axe.AxeResults>(`axe.run(${JSON.stringify(options)})`);
      for (const { id, nodes } of violations)
        found.push(...nodes.map(({ html, failureSummary }) => `${theme}: ${id}: ${html} ${failureSummary}`));
    }
    return found;
  }

  /** With ASSAY_TEST_SCREENSHOTS set to a folder, saves the page there: in each theme, narrow and wide. */
  async photograph(name: string, widthsPx = [220, 400]) {
    const folder = process.env.ASSAY_TEST_SCREENSHOTS;
    if (!folder) return;
    for (const theme of themes) {
      await this.wear(theme);
      for (const widthPx of widthsPx) {
        await this.resize(widthPx, 1000);
        await this.page.screenshot({ path: join(folder, `${name}-${theme}-${widthPx}.png`) });
      }
    }
  }
}
