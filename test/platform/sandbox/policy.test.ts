import { expect, test } from "vitest";
import { addressesOf, registries } from "../../../src/platform/sandbox/addresses.ts";
import { findPrograms, trialFailure } from "../../../src/platform/sandbox/programs.ts";
import { withoutSecrets } from "../../../src/platform/sandbox/secrets.ts";
import { decoyHome } from "../../support/sandbox.ts";

test.each([
  ["LocalHost:5432", ["localhost:5432"]],
  [" example.test:80 ", ["example.test:80"]],
  ["example.test", ["example.test:443", "example.test:80"]],
  ["postgres://me:pw@127.0.0.1:5433/db", ["127.0.0.1:5433"]],
  ["sparse+https://example.test/index/", ["example.test:443"]],
  ["[::1]:8080", ["[::1]:8080"]],
  ["not an address", []],
])("%s stands for %j", (written, addresses) => {
  expect(addressesOf(written)).toEqual(addresses);
});

test.each([
  [
    ".npmrc",
    "\ufeff@a:registry = https://mirror.test/npm/\r\n; registry=https://other.test\r\nproxy=http://other.test",
  ],
  [".yarnrc.yml", 'npmRegistryServer: "https://mirror.test"'],
  [
    ".config/pip/pip.conf",
    "[global]\nextra-index-url =\n    https://pypi.org/simple\n    https://mirror.test/simple",
  ],
  [".config/go/env", "GOPROXY=https://mirror.test,direct"],
  [".cargo/config.toml", '[source.m]\nregistry = "sparse+https://mirror.test/index/"'],
  [
    ".m2/settings.xml",
    '<settings xmlns="http://other.test"><!-- <url>https://other.test</url> --><url>https://mirror.test/m2</url>',
  ],
])("the registry in %s is open, and no other address in it", (file, text) => {
  decoyHome({ [file]: text });
  expect(registries()).toContain("mirror.test:443");
  expect(registries().join()).not.toContain("other.test");
});

test.each([
  "\turl = https://DECOY@example.test/r.git",
  '[url "https://x:DECOY@example.test/"]',
  "\textraheader = AUTHORIZATION: basic DECOY",
  "//example.test:8443/:_authToken=DECOY\r\n",
  "_auth = DECOY",
  "    npmAuthToken: DECOY",
  "<server><password>\nDECOY</password></server>",
])("the secret in %j is left out", (config) => {
  expect(withoutSecrets(config)).not.toContain("DECOY");
});

test("a config without a secret stays as it is", () => {
  const config =
    '[remote "origin"]\n\turl = git@example.test:a/b.git\n[branch "fix-token"]\n\tmerge = refs/heads/token\n';
  expect(withoutSecrets(config)).toBe(config);
});

test("Windows and blocked user namespaces are each named, with a fix", () => {
  expect(() => findPrograms("win32")).toThrow(/none for Windows/);
  expect(trialFailure("bwrap: setting up uid map: Permission denied\n")).toMatchObject({
    code: "sandbox_unavailable",
    message: expect.stringContaining("user namespaces"),
    nextStep: expect.stringContaining("AppArmor"),
  });
});
