import { resolve } from "node:path";
import { expect, test, vi } from "vitest";
import { openProject } from "../../src/assay.ts";
import { withOwnProcesses } from "../../src/editor/engine-process/client.ts";
import { held, scenario } from "../support/cli.ts";
import { companyProxy } from "../support/company-proxy.ts";
import { say, write } from "../support/model-server.ts";
import { fixedSum } from "../support/repository.ts";

async function heldRun(http: object = {}) {
  const first = held(write("sum.js", fixedSum["sum.js"]));
  const { repository, model } = await scenario({ agent: [first.step, first.step, say("Done.")] });
  const host = {
    key: async () => undefined,
    storedKey: async () => undefined,
    settings: () => ({}),
    requireTodos: false,
    onWarning() {},
  };
  const project = withOwnProcesses(await openProject(repository.root), {
    script: resolve("dist/engine.js"),
    host,
    httpSettings: () => http,
    onOutput: console.error,
  });
  const request = {
    objective: "Make sum add",
    model: "openai-compatible/scripted",
    baseUrl: model.baseUrl,
    sandbox: "off",
  };
  const driverPid = () => JSON.parse(repository.read(".git/assay/lanes/main/driver.json")).pid;
  return { lane: project.lane(), request, first, driverPid };
}

test("a run whose process is killed says so, and resumes to a proven change", async () => {
  const { lane, request, first, driverPid } = await heldRun();
  const started = lane.start(request);
  await first.reached();

  expect(driverPid()).not.toBe(process.pid);
  process.kill(driverPid(), "SIGKILL");
  await expect(started).rejects.toMatchObject({ code: "engine_died" });
  expect(lane.status()).toMatchObject({ status: "active", driven: false });

  first.release();
  const onChange = vi.fn();
  expect(await lane.resume({}, { onChange })).toMatchObject({
    status: "complete",
    verdict: { proven: true },
  });
  expect(onChange).toHaveBeenCalled();
});

test("the process reaches its model through the editor's proxy", async () => {
  const proxy = await companyProxy("me:p@ss word");
  const { lane, request, first } = await heldRun({ proxy: `http://me:p%40ss%20word@${proxy.address}` });
  first.release();
  const baseUrl = request.baseUrl.replace("127.0.0.1", "model.test");
  expect(await lane.start({ ...request, baseUrl })).toMatchObject({ status: "complete" });
  expect(proxy.asked).toContain(`POST ${baseUrl}/chat/completions`);
});

test("an abort, a condition and a refusal cross to the process and back, and it ends", async () => {
  const { lane, request, first, driverPid } = await heldRun();
  const closing = new AbortController();
  const started = lane.start(request, { signal: closing.signal, abortCode: "window_closed" });
  await first.reached();
  const pid = driverPid();

  closing.abort();

  expect(await started).toMatchObject({ status: "paused", reason: { code: "window_closed" } });
  expect(() => process.kill(pid, 0)).toThrow("ESRCH");
  await expect(lane.resume({}, { onlyIf: ({ status }) => status === "active" })).rejects.toMatchObject({
    name: "AssayError",
    code: "stale_run",
  });
});
