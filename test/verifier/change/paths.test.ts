import { expect, test } from "vitest";
import { isSourcePath, roleByPath } from "../../../src/verifier/change/paths.ts";

const byRole = {
  test: "test/a.js a/b.spec.tsx test.js p/__tests__/a.ts test_a.py app/tests.py a_test.go tests/api.rs src/a/tests.rs m/src/test/java/ATest.java src/test/java/TEST_ADD.java src/test/java/Test_add.java src/test/java/Test1.java spec/a.js tests/run.sh",
  support:
    "test/helpers/a.js tests/__init__.py test/data.json a/testdata/x.go a/__snapshots__/a.snap src/__mocks__/fs.js src/test-utils.ts src/setupTests.ts tests/common/mod.rs test/fixtures/package.json",
  config:
    "tests/conftest.py a.pth sitecustomize.py tox.ini .mocharc.yml p/jest.config.js vite.config.mts vitest.setup.ts .npmrc .yarnrc.yml .eslintignore tsconfig.build.json .cargo/config.toml go.work .mvn/maven.config gradlew",
  dependency: "node_modules/a/index.js p/node_modules/.bin/jest vendor/a/a.go .venv/lib/a.py",
};

test.each(Object.entries(byRole).flatMap(([role, paths]) => paths.split(" ").map((path) => [path, role])))(
  "%s is guarded as %s",
  (path, role) => expect(roleByPath(path)).toBe(role),
);

test.each(
  "src/latest.js contest.py attest.go src/utils.js src/main/java/a/test/Run.java src/main/java/ABTest.java src/config.ts".split(
    " ",
  ),
)("%s is the project's own code", (path) => expect(isSourcePath(path)).toBe(true));

test.each(["README.md", "test/README.md", "spec/openapi.yaml", "package-lock.json"])(
  "%s is neither guarded nor code",
  (path) => expect([roleByPath(path), isSourcePath(path)]).toEqual([undefined, false]),
);
