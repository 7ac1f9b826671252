import { execFileSync } from "node:child_process";
import { expect } from "vitest";
import { launch } from "./cli.ts";
import { testRepository } from "./repository.ts";

export type Files = Parameters<typeof testRepository>[0];

export const config = (settings: object) => ({ ".assay/config.yaml": JSON.stringify(settings) });
export const manifest = (fields: object) =>
  JSON.stringify({
    name: "sum",
    version: "1.0.0",
    type: "module",
    scripts: { test: "node --test" },
    ...fields,
  });

/** A project whose base is `files` and what `commands` make of them. `verify` judges uncommitted changes to it. */
export function project(files: Files, ...commands: string[]) {
  const repository = testRepository({ ".gitignore": "node_modules\ndist\n.venv\n.env*\n", ...files });
  for (const command of commands)
    execFileSync("sh", ["-c", command], { cwd: repository.root, stdio: "pipe" });
  repository.commit({});
  async function verify(changes: Files, env: Record<string, string> = {}, ...flags: string[]) {
    repository.write(changes);
    const { stdout, stderr } = await launch(
      repository.root,
      ["verify", "--json", "--allow-requests", ...flags],
      env,
    ).ended;
    expect(stdout, stderr).toContain('"outcome"');
    return JSON.parse(stdout);
  }
  return { ...repository, verify };
}

export function expectProven(verdict: object) {
  expect(verdict, JSON.stringify(verdict)).toMatchObject({ outcome: "pass", proven: true });
}
