import { expect, onTestFinished, test, vi } from "vitest";
import { say } from "../support/model-server.ts";
import { fixedSum } from "../support/repository.ts";
import { startEditor } from "./support/code-server.ts";
import { browserPage, type EditorWindow, openWindow } from "./support/driver.ts";
import { outsideReviewer } from "./support/reviewer.ts";
import { acceptMissingSandbox, brokenProject, fixes, heldBack, selectServer } from "./support/scenario.ts";

const plan = "# Make sum add\n\n## Acceptance criteria\n- `sum(2, 3)` is 5 (check: test)\n";

type Reviewer = Awaited<ReturnType<typeof outsideReviewer>>;

async function review(window: EditorWindow, file: string) {
  await window.openFile(file);
  await window.command("Review Plan");
}

function hears(reviewer: Reviewer, text: string) {
  const find = async () => (await reviewer.call("heardReviews")).find((heard) => heard.text.includes(text));
  return vi.waitUntil(find, { timeout: 90_000, interval: 200 });
}

test("an outside reviewer approves a plan and its run starts; a stale or a second decision is refused", async () => {
  const firstReply = heldBack(say("Looking."));
  const project = await brokenProject([firstReply.step, ...fixes], { "files.autoSave": "off" });
  project.write({ "idea.md": plan });
  const reviewer = await outsideReviewer(project);
  const window = await openWindow(project.root);
  await selectServer(window, project.server.baseUrl);
  await review(window, "idea.md");
  const first = await hears(reviewer, "is 5");
  expect(first.contract?.commands).toContainEqual({ stage: "check", id: "test", command: "npm test" });
  await expect(reviewer.call("decide", first.id, { type: "approve" })).rejects.toThrow("bad_input");

  await window.append("- Adding zero changes nothing (preserves: test)");
  await expect.poll(() => reviewer.call("pendingReviews")).toEqual([]);
  await expect(reviewer.call("decide", first.id, { type: "run" })).rejects.toThrow("stale_review");
  await window.page.keyboard.press("Control+S");
  const { id } = await hears(reviewer, "Adding zero");
  expect(await reviewer.call("pendingReviews")).toMatchObject([{ id }]);
  await expect(reviewer.call("decide", first.id, { type: "run" })).rejects.toThrow("stale_review");

  const racing = reviewer.together(["decide", id, { type: "run" }], ["decide", id, { type: "discard" }]);
  await acceptMissingSandbox(window);
  expect(await racing).toEqual([{ value: null }, { refused: "already_decided" }]);
  const { run } = await reviewer.call("status");
  expect(run).toMatchObject({ name: "Make sum add", status: "active" });
  await expect(reviewer.call("decide", id, { type: "run" })).rejects.toThrow("already_decided");
  expect(await reviewer.call("pendingReviews")).toEqual([]);
  await expect.poll(() => window.review.locator("header").innerText()).toContain("Executed as a run");

  firstReply.release();
  const types = async () => (await reviewer.call("heardEvents")).map(({ type }) => type);
  await expect.poll(types, { timeout: 120_000 }).toContain("completed");
  expect((await types()).filter((type) => type === "started")).toHaveLength(1);
  expect((await reviewer.call("heardEvents"))[0]).toMatchObject({ type: "started", runId: run?.id });
});

test("an outside reviewer sends a plan back, discards one, and starts a milestone", async () => {
  const splitting = heldBack(say("Unused."));
  const project = await brokenProject([say(plan.replace("is 5", "is five")), splitting.step]);
  project.write({ "idea.md": plan, "other.md": plan.replace("is 5", "is 6") });
  const reviewer = await outsideReviewer(project);
  const window = await openWindow(project.root);
  await selectServer(window, project.server.baseUrl);

  await review(window, "other.md");
  await reviewer.call("decide", (await hears(reviewer, "is 6")).id, { type: "discard" });
  await expect.poll(() => window.review.locator("header").innerText()).toContain("Discarded");

  await review(window, "idea.md");
  const { id } = await hears(reviewer, "is 5");
  const reworking = reviewer.call("decide", id, { type: "rework", feedback: "Spell the number out" });
  await acceptMissingSandbox(window);
  const draft = await reworking;
  expect(JSON.stringify(project.server.requests.agent)).toContain("Spell the number out");
  expect((await hears(reviewer, "is five")).id).toBe(draft?.id);
  await expect(reviewer.call("decide", id, { type: "run" })).rejects.toThrow("already_decided");

  await reviewer.call("decide", draft?.id, { type: "milestone" });
  await splitting.reached;
  expect((await reviewer.call("status")).milestone).toMatchObject({ name: "Make sum add" });
  splitting.release();
});

test("the tool asks before it runs, the API gives the same answer, and a run from the CLI is heard", async () => {
  const project = await brokenProject(fixes);
  const reviewer = await outsideReviewer(project);
  const window = await openWindow(project.root);
  expect(await reviewer.call("status")).toEqual({ lanes: [], run: null, milestone: null });

  expect((await project.runFromCli()).exitCode).toBe(0);
  const heard = () => reviewer.call("heardEvents");
  await expect.poll(heard).toContainEqual(expect.objectContaining({ type: "completed", lane: "main" }));
  expect(await heard()).toContainEqual(expect.objectContaining({ type: "model_call", role: "executor" }));
  expect(JSON.stringify(await heard())).not.toMatch(/sum\.js|its arguments/);

  const commit = project.commit(fixedSum);
  const input = { base: project.base, commit };
  const invoking = reviewer.call("invokeTool", input);
  const dialog = window.page.locator(".monaco-dialog-box");
  await expect.poll(() => dialog.innerText()).toContain(`to verify ${commit} against ${project.base}`);
  await window.photographWindow("tool");
  await window.answerDialog("Yes");
  const text = await invoking;
  expect(text).toMatch(/^Verdict: pass, proven[\s\S]*adds two numbers/);
  expect(await reviewer.call("verify", input)).toMatchObject({ text, verdict: { outcome: "pass" } });
  await expect(reviewer.call("invokeTool", { sandbox: "off" })).rejects.toThrow("Give only base, commit");
});

test("in an untrusted workspace the tool and the API refuse", async () => {
  const { url, stop } = await startEditor({
    extensions: ["test/editor/reviewer-extension"],
    userSettings: { "security.workspace.trust.startupPrompt": "never" },
    asksForTrust: true,
  });
  onTestFinished(stop);
  const project = await brokenProject([say("Unused.")]);
  const reviewer = await outsideReviewer(project);
  await (await browserPage()).goto(`${url}/?folder=${encodeURIComponent(project.root)}`);

  const outcomes = await reviewer.together(["verify"], ["status"], ["decide", "any", { type: "run" }]);
  expect(outcomes).toEqual(Array(3).fill({ refused: "untrusted" }));
  await expect(reviewer.call("invokeTool", {})).rejects.toThrow("this workspace is not trusted");
});
