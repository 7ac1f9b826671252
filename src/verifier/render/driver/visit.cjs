const { setTimeout: delay } = require("node:timers/promises");

const loadMs = 60_000;
const quietMs = 5000;
const measureMs = 60_000;
const pollMs = 200;
const screensPictured = 3;
const listLimit = 200;

/** Loads one page at one viewport, and measures it. */
async function visit(browser, view, scripts) {
  const first = await visitOnce(browser, view, scripts);
  // A dev server that has just bundled its dependencies fails the old requests and reloads the page.
  return first.reloaded ? visitOnce(browser, view, scripts) : first;
}

async function visitOnce(browser, view, scripts) {
  const context = await browser.newContext({ viewport: view.size, reducedMotion: "reduce" });
  const seen = { errors: [], requests: [], screenshot: null, reloaded: false };
  try {
    const page = await context.newPage();
    listen(page, view, seen);
    await load(page, view);
    const hung = delay(measureMs + view.waitMs, null, { ref: false }).then(() => {
      throw new Error("The page stopped responding.");
    });
    const measured = await Promise.race([measure(page, view, scripts, seen), hung]);
    return structuredClone({ ...seen, measured, problem: null });
  } catch (error) {
    const problem = error.message.split("\n")[0].replace(/^\w+\.\w+: /, "");
    return structuredClone({ ...seen, measured: null, problem });
  } finally {
    await context.close();
  }
}

function listen(page, { ignore }, seen) {
  const add = (list, what, where = "") => {
    const isNew = !list.some((each) => each.what === what.slice(0, 500));
    const isIgnored = ignore.some((text) => `${what} ${where}`.includes(text));
    if (isNew && !isIgnored && list.length < listLimit)
      list.push({ what: what.slice(0, 500), where: where.slice(0, 300) });
  };
  page.on("console", (message) => {
    const { url, lineNumber } = message.location();
    const isAboutRequest =
      message.args().length === 0 && message.text().startsWith("Failed to load resource");
    if (!["error", "assert"].includes(message.type()) || isAboutRequest) return;
    add(seen.errors, message.text(), url && `${url}:${lineNumber + 1}`);
  });
  page.on("pageerror", ({ name, message, stack }) => {
    const where = /^\s+at .*?(https?:\/\/[^\s)]+)/m.exec(stack ?? "")?.[1];
    add(seen.errors, `Uncaught ${name ? `${name}: ` : ""}${message}`, where);
  });
  const failed = (request, why) => add(seen.requests, `${request.method()} ${request.url()} ${why}`);
  page.context().on("response", (response) => {
    if (response.status() === 504) seen.reloaded = true;
    if (response.status() >= 400) failed(response.request(), `answered ${response.status()}`);
  });
  page.context().on("requestfailed", (request) => {
    const why = request.failure()?.errorText;
    // Pages cancel requests on purpose.
    if (why !== "net::ERR_ABORTED") failed(request, `failed with ${why}`);
  });
  let documents = 0;
  page.on("domcontentloaded", () => {
    if (++documents > 1) seen.reloaded = true;
  });
}

async function load(page, { address }) {
  const response = await page.goto(address, { timeout: loadMs });
  if (response && response.status() >= 400) throw new Error(`The server answered ${response.status()}.`);
  // A page that polls is never quiet, and is measured all the same.
  await page.waitForLoadState("networkidle", { timeout: quietMs }).catch(() => {});
  if (new URL(page.url()).origin !== new URL(address).origin)
    throw new Error(`It led away from the app, to ${page.url()}.`);
}

async function measure(page, { size, required, waitMs, skip }, scripts, seen) {
  const evaluate = await isolatedWorld(page);
  await evaluate(scripts.probes);
  const deadline = Date.now() + waitMs;
  const probeElements = () => evaluate(`probes.elements(${JSON.stringify(required)})`);
  let elements = await probeElements();
  while (elements.flat().length > 0 && Date.now() < deadline) {
    await delay(pollMs);
    elements = await probeElements();
  }
  const overflow = await evaluate("probes.overflow()");

  const clip = { x: 0, y: 0, width: size.width, height: size.height * screensPictured };
  seen.screenshot = (await page.screenshot({ fullPage: true, clip, timeout: measureMs })).toString("base64");

  if (skip.includes("accessibility")) return { elements, overflow, violations: [] };
  await evaluate(`${scripts.axe};0`);
  return { elements, overflow, violations: await evaluate("probes.violations()") };
}

/** It shares the page's DOM and none of its JavaScript, so the page cannot replace what the probes call. */
async function isolatedWorld(page) {
  const session = await page.context().newCDPSession(page);
  const { frameTree } = await session.send("Page.getFrameTree");
  const world = await session.send("Page.createIsolatedWorld", { frameId: frameTree.frame.id });
  return async (expression) => {
    const { result, exceptionDetails } = await session.send("Runtime.evaluate", {
      expression,
      contextId: world.executionContextId,
      awaitPromise: true,
      returnByValue: true,
    });
    if (exceptionDetails) throw new Error(`It could not be measured: ${result.description}`);
    return result.value;
  };
}

module.exports = { visit };
