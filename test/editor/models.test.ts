import { createServer, request } from "node:http";
import type { AddressInfo } from "node:net";
import { expect, onTestFinished, test } from "vitest";
import { say } from "../support/model-server.ts";
import { type EditorWindow, openWindow } from "./support/driver.ts";
import { brokenProject, fixes, heldBack, selectServer, startObjective } from "./support/scenario.ts";

/** A server that notes each key, and passes on what has the right one. With no `baseUrl`, it knows no path. */
async function gateway(baseUrl?: string) {
  const keys = new Set<string | undefined>();
  const server = createServer((incoming, response) => {
    const { method, headers, url = "" } = incoming;
    const key = headers.authorization?.replace("Bearer ", "");
    if (method === "POST") keys.add(key);
    if (!baseUrl || key !== "right-key") return void response.writeHead(baseUrl ? 401 : 404).end();
    const passed = request(new URL(url, baseUrl), { method, headers }, (reply) =>
      reply.pipe(response.writeHead(reply.statusCode ?? 502, reply.headers)),
    );
    incoming.pipe(passed.on("error", () => response.destroy()));
  });
  await new Promise<void>((resolve) => server.listen(0, "127.0.0.1", resolve));
  onTestFinished(() => {
    server.closeAllConnections();
    server.close();
  });
  return { keys, baseUrl: `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1` };
}

const notification = (window: EditorWindow, text: string) =>
  window.page.locator(".notification-list-item", { hasText: text });
const sidebarText = (window: EditorWindow) => () => window.sidebar.locator("main").innerText();

async function storeKey(window: EditorWindow, baseUrl: string, key: string) {
  await window.choices(new URL(baseUrl).origin);
  await window.page.keyboard.press("Enter");
  await window.confirmedBy("Stored the key", () =>
    window.type(`sent only to ${new URL(baseUrl).origin}`, key),
  );
}

test("Resume calls a corrected address, a refused key is replaced, and no key leaves its server", async () => {
  const project = await brokenProject(fixes);
  const [wrong, right] = [await gateway(), await gateway(project.server.baseUrl)];
  const window = await openWindow(project.root);
  await selectServer(window, wrong.baseUrl, "first-key");
  await startObjective(window);
  await notification(window, "does not know the model").getByRole("button", { name: "Select Model" }).click();

  await window.pick("OpenAI-compatible server");
  await window.type("base URL", "localhost:8080");
  await window.type("starts with http://", right.baseUrl);
  await window.type("model's name", "scripted");
  await window.confirmedBy("Assay uses", () => window.type("if the server needs none", ""));
  await window.click("Resume");
  await notification(window, "needs a key").getByRole("button", { name: "Set API Key" }).click();
  await storeKey(window, right.baseUrl, "stale-key");
  await window.click("Resume");

  await expect.poll(sidebarText(window)).toContain("rejected the key stored in the editor");
  await window.photograph("refused-key");
  await window.click("Set API Key");
  await storeKey(window, right.baseUrl, "right-key");
  await window.click("Resume");

  await window.expectState("complete");
  expect([...wrong.keys]).toEqual(["first-key"]);
  expect([...right.keys]).toEqual([undefined, "stale-key", "right-key"]);
});

test("through vscode.lm, a refused key and a quota stop with a next step, and throttles are waited out", async () => {
  const afterThrottles = heldBack({ status: 401 });
  const project = await brokenProject([
    say("OK"),
    { status: 429 },
    { status: 422 },
    afterThrottles.step,
    { status: 402, text: "You have used your monthly allowance" },
    ...fixes,
  ]);
  const window = await openWindow(project.root);
  await window.command("Select Model");
  await window.confirmedBy("Assay uses vscode/scripted/relay", () => window.pick("Scripted Relay"));
  await startObjective(window);

  await afterThrottles.reached;
  await expect
    .poll(sidebarText(window))
    .toMatch(/Rate limited\. Waiting 2 s[\s\S]*Rate limited\. Waiting 4 s/);
  afterThrottles.release();

  for (const [code, cause, nextStep] of [
    ["bad_key", "was refused its key or sign-in", "Renew that in the extension that provides the model"],
    ["quota", "its quota is used up: You have used your monthly allowance", "Resume when the quota renews"],
  ] as const) {
    const offered = await notification(window, cause).filter({ hasText: nextStep }).innerText();
    expect(offered).toContain("Select Model");
    expect(offered).not.toContain("Set API Key");
    expect(await project.status()).toMatchObject({ status: "paused", reason: { code } });
    await window.click("Resume");
  }
  await window.expectState("complete");
  await expect.poll(() => window.section("Criteria")).toContain("1 of 1 proven");
  expect(project.server.requests.agent.at(-1)?.messages.map(({ role }) => role)).toContain("tool");
  expect(project.server.refusals).toEqual([]);
  expect(project.server.requests.judge).toHaveLength(1);
});
