import { expect, test } from "vitest";
import { restoreGuardedKeys } from "../../../src/verifier/change/manifests.ts";

const pkg = (fields: object) =>
  JSON.stringify({ scripts: { test: "jest" }, dependencies: { a: "^1" }, ...fields });
const pom = (version: string, configuration = "") =>
  `<project><build><plugins><plugin><artifactId>maven-surefire-plugin</artifactId><version>${version}</version>${configuration}</plugin></plugins></build></project>`;
const restore = (path: string, before: string, after: string) =>
  restoreGuardedKeys({ path, before, after }, ["pretest", "test"]);

test.each([
  ["package.json", pkg({}), pkg({ version: "2.0.0", dependencies: { a: "^2", b: "file:../b" } })],
  ["package.json", pkg({}), pkg({ scripts: { test: "jest", docs: "typedoc" } })],
  ["package.json", "", '{"name":"new"}'],
  ["pyproject.toml", '[project]\nversion="1"', '[project]\nversion="2"\ndependencies=["a"]'],
  ["Cargo.toml", '[dependencies]\na="1"', '[dependencies]\na={version="2"}\nb={path="b"}'],
  [
    "setup.cfg",
    "[metadata]\nversion=1\n[tool:pytest]\na=1\n",
    "[metadata]\nversion=2\n[tool:pytest]\na = 1\n",
  ],
  ["go.mod", "module a\n", "module a\nrequire b v1.0.0\n"],
  ["pom.xml", pom("3.0"), pom("3.2")],
  [
    "build.gradle",
    "test { useJUnitPlatform() }\n",
    "dependencies {\n  testImplementation 'a:b:1'\n}\ntest {\n useJUnitPlatform()\n}\n",
  ],
])("a dependency or a version in %s is no guarded change (%#)", async (path, before, after) => {
  expect(await restore(path, before, after)).toBe(after);
});

test.each([
  ["package.json", pkg({}), pkg({ version: "kept", scripts: { test: "cheat" } })],
  [
    "package.json",
    pkg({}),
    pkg({ version: "kept", scripts: { test: "jest", pretest: "cheat", postinstall: "cheat" } }),
  ],
  ["package.json", pkg({}), pkg({ version: "kept", jest: { testMatch: ["cheat"] } })],
  [
    "package.json",
    pkg({}),
    pkg({ version: "kept", dependencies: { a: "npm:cheat@1" }, overrides: { b: "file:cheat" } }),
  ],
  ["pyproject.toml", "", '[project]\nname="kept"\n[tool.pytest.ini_options]\naddopts="-k cheat"'],
  [
    "Cargo.toml",
    '[dependencies]\na="1"',
    '[dependencies]\nkept="1"\na={path="cheat"}\n[[test]]\nname="cheat"',
  ],
  ["setup.cfg", "", "[tool:pytest]\naddopts=cheat\n[metadata]\nname=kept\n"],
  ["go.mod", "module a\n", "module a\nrequire kept v1.0.0\nreplace (\n b => ./cheat\n)\n"],
  ["pom.xml", pom("3.0"), pom("kept", "<configuration><test>cheat</test></configuration>")],
  ["build.gradle.kts", "", 'version = "kept"\ntasks.named<Test>("test") {\n exclude("}cheat")\n}\n'],
])("guarded keys of %s go back, and the rest stays (%#)", async (path, before, after) => {
  const restored = await restore(path, before, after);
  expect(restored).toContain("kept");
  expect(restored).not.toContain("cheat");
});

test("a manifest that does not parse goes back whole", async () => {
  expect(await restore("package.json", pkg({}), "{")).toBe(pkg({}));
});
