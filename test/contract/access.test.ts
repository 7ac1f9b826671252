import { expect, test } from "vitest";
import { approveAccess, pendingAccess } from "../../src/contract/access.ts";
import { parseConfig } from "../../src/contract/config.ts";
import { draftContract } from "../../src/contract/draft.ts";
import { providers } from "../../src/model/providers.ts";
import { openRepository } from "../../src/platform/repository.ts";
import { textOf } from "../../src/protocol/next-steps.ts";
import { testContract } from "../support/contract.ts";
import { testRepository } from "../support/repository.ts";

const configPath = ".assay/config.yaml";

async function draft(committed: Record<string, string>, uncommitted: Record<string, string> = {}) {
  const { root, base, write } = testRepository(committed);
  write(uncommitted);
  return draftContract(await openRepository(root), base, null, {});
}

test("a request is pending until it is approved, and only new ones are asked again", async () => {
  const repository = await openRepository(testRepository({}).root);
  const contract = testContract({ copy: [".env"], env: ["DATABASE_URL"], reach: ["localhost:5432"] });
  expect(pendingAccess(repository, contract)).toEqual([
    "copy .env",
    "env DATABASE_URL",
    "reach localhost:5432",
  ]);
  approveAccess(repository, contract);
  approveAccess(repository, testContract({ env: ["OTHER"] }));
  expect(pendingAccess(repository, contract)).toEqual([]);
  expect(pendingAccess(repository, { ...contract, copy: [".env*"] })).toEqual(["copy .env*"]);
});

test("`read` is a request for a path outside the project, and a contract without it has no such field", async () => {
  const { contract, warnings } = await draft({ [configPath]: "read: [~/no/such/data/, /usr]\n" });
  const repository = await openRepository(testRepository({}).root);
  expect(pendingAccess(repository, contract)).toEqual(["read ~/no/such/data", "read /usr"]);
  expect(warnings).toContainEqual(expect.stringContaining("`read: ~/no/such/data` does not exist"));
  expect((await draft({ [configPath]: "read: []\n" })).contract).not.toHaveProperty("read");
  for (const path of ["data", "~/", "~/a/..", "~/../other", "/", "~/data/*"])
    expect(() => parseConfig(`read: ["${path}"]`, configPath)).toThrow(/read/);
});

test("no provider's key can be requested, in either letter case", () => {
  const names = Object.values(providers).flatMap((each) => [
    each.keyVariable,
    ...(each.otherKeyVariables ?? []),
  ]);
  for (const name of names.flatMap((each) => [each, each.toLowerCase()])) {
    expect(() => parseConfig(`env: [${name}]`)).toThrow("never get a model's key");
  }
  expect(parseConfig("env: [STRIPE_API_KEY]").env).toEqual(["STRIPE_API_KEY"]);
});

test("a file or variable that checks need and would not get is a warning", async () => {
  const config = "copy: [.env, fixtures/, .env.test]\nenv: [PATH, NOT_SET_ANYWHERE]";
  const { warnings } = await draft({ [configPath]: config }, { ".env": "", "fixtures/a/b": "" });
  expect(warnings).toEqual([
    expect.stringContaining(".env.test"),
    expect.stringContaining("NOT_SET_ANYWHERE"),
  ]);
});

test("a config that is new or edited since the base is a warning, unless git ignores it", async () => {
  const config = { [configPath]: "checks:\n  test: make\n" };
  expect((await draft({}, config)).warnings).toEqual([expect.stringContaining("is not used")]);
  const edited = await draft(config, { [configPath]: "" });
  expect(edited.warnings.map((warning) => textOf(warning))).toEqual([expect.stringContaining("differs")]);
  expect((await draft(config, { [configPath]: "checks:\r\n  test: make\r\n" })).warnings).toEqual([]);
  expect((await draft({ ".gitignore": ".assay" }, config)).warnings).toEqual([]);
});

test("missing hidden tests are refused at the start, with the place to put them", async () => {
  const config = "checks:\n  accept: { run: node --test accept/, hidden: accept }";
  await expect(draft({ [configPath]: config })).rejects.toThrow(/\.git.assay.hidden.accept/);
});
