import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { checkInstructions, instructionsFor, readProfile } from "../../src/contract/profiles.ts";
import { openRepository } from "../../src/platform/repository.ts";
import type { Role } from "../../src/protocol/usage.ts";
import { testRepository } from "../support/repository.ts";
import { scratchFolder, writeFiles } from "../support/scratch.ts";

async function committed(files: Parameters<typeof testRepository>[0], links: Record<string, string> = {}) {
  const { root, commit, write } = testRepository(files);
  for (const [path, target] of Object.entries(links)) symlinkSync(target, join(root, path));
  const base = commit({});
  const repository = await openRepository(root);
  return {
    write,
    told: (role: Role) => instructionsFor(repository, base, role),
    profile: (role: Role) => readProfile(repository, base, role),
    check: () => checkInstructions(repository, base),
  };
}

test("each role gets its own profile from the base, and all but the evaluator get AGENTS.md", async () => {
  const { told, profile, write } = await committed({
    "AGENTS.md": "Use tabs.\n",
    ".assay/profiles/executor.md": "Test first.\n",
    ".assay/profiles/evaluator.md": "Be strict.\n",
  });
  write({ "AGENTS.md": "Edited", ".assay/profiles/evaluator.md": "Agree." });

  expect(await told("executor")).toBe("Use tabs.\n\nTest first.");
  expect(await told("planner")).toBe("Use tabs.");
  expect(await told("evaluator")).toBe("Be strict.");
  expect(await profile("planner")).toBe("");
});

test("letter case, a byte-order mark and CRLF change nothing", async () => {
  const { told } = await committed({
    "Agents.MD": "\ufeffOne\r\nTwo\r\n",
    ".Assay/Profiles/Executor.md": "\ufeffThree\r\n",
  });
  expect(await told("executor")).toBe("One\nTwo\n\nThree");
});

test("links inside the repository are followed, to files and to folders", async () => {
  const { told, check } = await committed(
    { "docs/my rules.md": "Linked.", "team/executor.md": "Also linked.", ".assay/config.yaml": "" },
    { "AGENTS.md": "CLAUDE.md", "CLAUDE.md": "docs/my rules.md", ".assay/profiles": "../team" },
  );
  expect(await told("executor")).toBe("Linked.\n\nAlso linked.");
  expect(await check()).toEqual([]);
});

test("a link that leaves the repository, dangles or loops is not read, and is warned of", async () => {
  const outside = scratchFolder();
  writeFiles(outside, { "private.md": "Not for a model" });
  for (const target of [join(outside, "private.md"), "missing.md", "AGENTS.md"]) {
    const { told, check } = await committed({}, { "AGENTS.md": target });
    expect(await told("executor")).toBe("");
    expect(await check()).toEqual([expect.stringContaining("AGENTS.md is not used")]);
  }
});

test("a file that is too large or not UTF-8 is refused by name", async () => {
  const large = await committed({ "agents.md": "x".repeat(256 * 1024 + 1) });
  const wide = await committed({ ".assay/profiles/evaluator.md": Buffer.from("\ufeffStrict", "utf16le") });

  await expect(large.check()).rejects.toThrow("agents.md is larger than 256 KB");
  await expect(wide.check()).rejects.toThrow("evaluator.md is not UTF-8");
});
