// The canary in Vitest's workers. What it finds travels to vitest.cjs in the file's `meta`.
import { createRequire } from "node:module";

const require = createRequire(import.meta.url);
const { createCanary, chaiSubjects, expectSubject } = require("./canary.cjs");

require("./scope.cjs").enterFile(globalThis.__vitest_worker__?.filepath);

function install({ afterAll, afterEach, chai, expect }) {
  let meta = {};
  const matchers = chai.Assertion.prototype;
  const canary = createCanary(
    (what) => {
      meta.assayDisarmed = [...(meta.assayDisarmed ?? []), what];
    },
    () => [
      expectSubject(expect, matchers),
      globalThis.expect !== expect && expectSubject(globalThis.expect, matchers),
      ...chaiSubjects(chai),
    ],
  );
  afterEach(({ task }) => {
    meta = task.file?.meta ?? meta;
    canary.check();
  });
  afterAll(() => canary.checkAll());
}

// This file is outside the project, where `vitest` cannot be imported by name.
if (globalThis.__vitest_index__) install(globalThis.__vitest_index__);
