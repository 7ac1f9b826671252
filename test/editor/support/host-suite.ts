import { resolve } from "node:path";
import { expect } from "vitest";
import { brokenProject, fixes } from "./scenario.ts";

/** Prepares the repository that the extension-host suite expects, has `launch` run it, and reads its result. */
export async function expectHostSuiteToPass(launch: (folder: string, suite: string) => Promise<unknown>) {
  const project = await brokenProject(fixes, { "files.autoSave": "off" });
  expect((await project.runFromCli()).exitCode).toBe(0);
  await launch(project.root, resolve("test/editor/host-suite.cjs"));
  expect(JSON.parse(project.read(".git/host-suite.json"))).toEqual({ failures: [] });
}
