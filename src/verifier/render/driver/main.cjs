// Runs as the check's command, beside the app. The job comes on stdin and the answer leaves on stdout, neither of
// which the app is given. Everything is loaded before the app starts, so it cannot change what is.
const { once } = require("node:events");
const { readFileSync } = require("node:fs");
const { createInterface } = require("node:readline");
const { isTaken, startApp } = require("./app.cjs");
const { visit } = require("./visit.cjs");

// Otherwise this signal opens Node's debugger to whoever sent it.
if (process.platform !== "win32") process.on("SIGUSR1", () => {});
delete process.env.ELECTRON_RUN_AS_NODE;

async function launch({ libraries, browser, browserSearchPath }) {
  const { HTTPS_PROXY: proxy, TMPDIR } = process.env;
  return require(libraries.playwright).chromium.launch({
    executablePath: browser,
    // A browser may be a shell script, and the check's own PATH can start in the checkout.
    env: { ...process.env, PATH: browserSearchPath, CHROME_CONFIG_HOME: TMPDIR },
    args: proxy && URL.canParse(proxy) ? [`--proxy-server=${new URL(proxy).origin}`] : [],
  });
}

async function measure(job, browser) {
  const scripts = {
    probes: readFileSync(require.resolve("./probes.js"), "utf8"),
    axe: readFileSync(job.libraries.axe, "utf8"),
  };
  const app = await startApp(job);
  if (app.problem()) return { state: "not_started", ...app.problem() };
  const views = [];
  for (const view of job.views) views.push(await visit(browser, { ...job, ...view }, scripts));
  // What answered may not have been the app.
  return app.problem() ? { state: "not_started", ...app.problem() } : { state: "measured", views };
}

async function perform(job) {
  if (await isTaken(job.url)) return { state: "port_taken" };
  const browser = await launch(job).catch((error) => error);
  if (browser instanceof Error) return { state: "no_browser", message: browser.message };
  try {
    return await measure(job, browser);
  } finally {
    await browser.close();
  }
}

// It stays until Assay ends its tree, since Windows finds a process only through a living parent.
once(createInterface({ input: process.stdin }), "line").then(async ([line]) => {
  process.stdout.write(`${JSON.stringify(await perform(JSON.parse(line)))}\n`);
});
