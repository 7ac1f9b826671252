import { connect } from "node:net";
import { expect, vi } from "vitest";
import { parseConfig } from "../../src/contract/config.ts";
import { failureReport } from "../../src/verifier/feedback.ts";
import { browserProbe, freePort } from "../support/browser.ts";
import { testWith } from "../support/installed.ts";
import { decoyServer } from "../support/sandbox.ts";
import { scenario } from "../verifier/scenario.ts";

const browserTest = testWith("sh", "-c", browserProbe);

const server = `const { existsSync, readFileSync } = require("node:fs");
require("node:http").createServer(({ url }, response) => {
  const file = url === "/" ? "index.html" : url.slice(1);
  response.writeHead(existsSync(file) ? 200 : 404, { "content-type": "text/html" });
  response.end(existsSync(file) ? readFileSync(file) : "Not found");
}).listen(process.argv[2], "127.0.0.1");
`;
const page = (body: string) => ({
  "index.html": `<!doctype html><html lang="en"><title>Shop</title>${body}`,
});

function site(files: Record<string, string>, port: number, render: object = {}, fields: object = {}) {
  const start = `node server.js ${port}`;
  const usual = { start, url: `http://localhost:${port}`, viewports: "375x667", wait: "1ms" };
  const { checks } = parseConfig(
    JSON.stringify({ checks: { page: { render: { ...usual, ...render }, ...fields } } }),
  );
  return scenario({ "server.js": server, ...files }, { checks: checks ?? [] });
}

const isOpen = (port: number) =>
  new Promise((resolve) => {
    const socket = connect(port, "127.0.0.1", () => resolve(Boolean(socket.destroy())));
    socket.on("error", () => resolve(false));
  });

browserTest("each required element is told what is wrong with it, and sound ones pass", async () => {
  const faults = {
    "#absent": "Nothing matches #absent.",
    "#hidden": "div.shut has display: none",
    "#cut": "has 60 px of its width cut off by the overflow of div.frame",
    "#low": "reaches 40 px past the bottom edge of the screen",
    "#veiled": "is covered by div.veil",
    "h1[": "not a valid CSS selector",
  };
  const require = [
    ...Object.keys(faults),
    { selector: "#small", min_size: "44x44" },
    { selector: "h1", text: "Basket" },
    { selector: "#total", text: "24.00" },
    ...[
      "#far",
      "#listed",
      "#inert",
      { selector: "h1", text: "Orders" },
      { selector: "#total", text: "Total" },
    ],
  ];
  const { verify } = await site({}, await freePort(), { require });

  const { checks } = await verify(
    page(`<h1 style="text-transform: uppercase">Orders</h1>
      <div class="shut" style="display: none"><p id="hidden">a</p></div>
      <div class="frame" style="width: 100px; overflow: hidden"><p id="cut" style="width: 160px">b</p></div>
      <div id="low" style="position: fixed; bottom: -40px; height: 60px">c</div>
      <div style="position: relative"><p id="veiled">d</p>
        <div class="veil" style="position: absolute; inset: 0; background: white; pointer-events: none"></div></div>
      <div id="small" style="width: 30px; height: 20px">e</div>
      <div id="total"><span style="display: contents">Total</span> <b style="opacity: 0">24.00</b>
        <div style="height: 0; overflow: hidden"><p>24.00</p></div></div>
      <p id="inert" style="pointer-events: none">f</p>
      <div tabindex="0" style="height: 80px; overflow: auto"><p id="listed" style="margin-top: 500px">g</p></div>
      <p id="far" style="margin-top: 3000px">h</p>
      <div style="position: fixed; inset: 0; pointer-events: none"></div>`),
  );

  expect(checks[0]?.failures.map(({ message }) => message)).toEqual(
    [
      ...Object.values(faults),
      "is 30x20 px, less than 44x44",
      'contains "Basket". Found: "ORDERS"',
      'contains "24.00". Found: "Total".',
    ].map((text) => expect.stringContaining(text)),
  );
});

browserTest(
  "no-new-failures forgives a page's old faults, and neither new ones nor an app that stops",
  async () => {
    const port = await freePort();
    const old =
      '<h1>Orders</h1><script>console.error("Old trouble")</script><style>button { padding: 20px }</style><button id="old"></button>';
    const { verify } = await site(page(old), port, { ignore: "tracker" }, { expect: "no-new-failures" });

    const worse = await verify(
      page(`${old}<button id="new"></button><script src="/lost.js"></script><script src="/tracker.js"></script>
      <script>null.total</script>`),
    );
    expect(worse.outcome).toBe("fail");
    expect(worse.checks[0]?.failures).toMatchObject([
      { change: "regressed", message: "GET /lost.js answered 404" },
      { change: "new", message: expect.stringMatching(/^Uncaught TypeError: .*'total'.*\(at \/:2:\d+\)$/) },
      { change: "new", message: expect.stringMatching(/^button-name at #new: .*$/) },
    ]);

    const same = await verify(page(`<p>Welcome</p>${old}`), { inRun: true });
    expect(same.outcome).toBe("pass");
    expect(same.gaps.join()).not.toContain("no rendered check");
    await vi.waitUntil(async () => !(await isOpen(port)), { timeout: 30_000 });

    const stopped = await verify({ "server.js": 'throw new Error("No database");' });
    expect(stopped).toMatchObject({ outcome: "fail", findings: [] });
    expect(failureReport(stopped)).toMatch(
      /the app starts \(passed before.*exited with 1.*Error: No database/s,
    );
    expect(stopped.checks[0]?.screenshots).toMatchObject([{ base: expect.any(String), candidate: null }]);
  },
);

browserTest("a server that already answers at the URL is never taken for the app", async () => {
  const { address } = await decoyServer();
  const { verify } = await site({}, Number(address.split(":")[1]));

  const { outcome, checks } = await verify(page("<h1>Orders</h1>"));

  expect(outcome).toBe("inconclusive");
  expect(checks[0]?.summary).toContain("Something else already answers");
});
