import { cpSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { expect, test } from "vitest";
import { scratchFolder, writeFiles } from "../support/scratch.ts";

const reporter = `console.log(JSON.stringify({ words: process.argv.slice(2), cwd: process.cwd(), path: process.env.PATH }));
process.exit(3);`;

/** The real scripts in a tiny package with one local dependency, whose CLI reports how it was started. */
async function freshClone() {
  const root = scratchFolder();
  const npm = (cwd: string, ...words: string[]) =>
    execa("npm", ["--prefix", root, "--silent", "--offline", ...words], { cwd, reject: false });
  const lockDependency = async (version: string) => {
    writeFiles(root, { "tool/package.json": JSON.stringify({ name: "tool", version }) });
    const copy = scratchFolder();
    cpSync(root, copy, { recursive: true, filter: (path) => !path.endsWith("node_modules") });
    await execa("npm", ["install", "--package-lock-only", "--offline", "--no-audit"], { cwd: copy });
    cpSync(join(copy, "package-lock.json"), join(root, "package-lock.json"));
  };
  cpSync(".scripts", join(root, ".scripts"), { recursive: true });
  writeFiles(root, {
    "package.json": JSON.stringify({
      type: "module",
      scripts: {
        start: "node .scripts/start.mjs",
        build: "node esbuild.mjs",
        prepare: "node .scripts/pack.mjs",
      },
      devDependencies: { tool: "file:tool" },
    }),
    "esbuild.mjs":
      '(await import("node:fs")).cpSync("src", "dist", { recursive: true }); console.log("Built");',
    "src/cli.js": reporter,
  });
  await lockDependency("1.0.0");
  return { root, npm, lockDependency };
}

test("with arguments, npm start is the CLI in the caller's folder, and prepares only what is out of date", async () => {
  const { root, npm, lockDependency } = await freshClone();
  const caller = scratchFolder();
  const start = () => npm(caller, "start", "--", "run", "two words");

  const first = await start();
  expect(first).toMatchObject({ exitCode: 3, stderr: expect.stringMatching(/Installing[\s\S]*Building/) });
  expect(JSON.parse(first.stdout)).toEqual({
    words: ["run", "two words"],
    cwd: caller,
    path: expect.not.stringContaining(root),
  });
  expect((await start()).stderr).toBe("");

  writeFiles(root, { "src/cli.js": `${reporter}\n` });
  expect((await start()).stderr).toMatch(/^Building/);

  await lockDependency("2.0.0");
  expect((await start()).stderr).toMatch(/^Installing/);
});
