import { expect, test } from "vitest";
import { followChecks } from "../../../src/verifier/change/follow.ts";
import { testCheck } from "../../support/contract.ts";

const project: Record<string, string> = {
  "package.json": JSON.stringify({
    scripts: {
      pretest: "node scripts/prepare.js",
      test: "run-s unit:*",
      "unit:a": "node check.js",
      lint: "eslint src",
      loop: "npm run loop",
    },
  }),
  "web/package.json": JSON.stringify({ scripts: { test: "node verify.js" } }),
  "t.sh":
    '#!/bin/sh\n. "$(dirname "$0")/helpers.sh"\nout=$(./greet.sh)\nnode sum.js\n./more.sh\n# ./old.sh\n',
  "selftest.js": 'require("./verify.js"); read("expected.json");',
  Makefile:
    "PY := python3\nall: build\nbuild:\n\tcc main.c\ntest: build\n\t@$(PY) check.py\n\ndeploy:\n\t./deploy.sh\n",
};

test.each([
  ["node check.js", "check.js"],
  ["FOO=1 timeout 5 python3 'my check.py'", "my check.py"],
  ["node selftest.js", "expected.json selftest.js"],
  ["npm test", "check.js scripts/prepare.js"],
  ["npm run lint && npm run loop", ""],
  ["cd web && yarn test", "web/verify.js"],
  ["npm --prefix web test", "web/verify.js"],
  ["pnpm -r test", "check.js scripts/prepare.js web/verify.js"],
  ["./t.sh", "helpers.sh more.sh t.sh"],
  ["make test", "GNUmakefile Makefile check.py makefile"],
  ["npx mocha -r ./boot.js cases.js", "boot.js cases.js"],
  ["node --test accept/", "accept"],
  ["sh -c 'node check.js'", "check.js"],
  ["node sum.js | diff - expected.txt", "expected.txt"],
  ['test "$(node sum.js)" = 5', ""],
  ["node sum.js 2 3", ""],
  ["node cli.js --help", ""],
  ["node --check sum.js", ""],
  ["python -m doctest sum.py", ""],
  ["python -m mypy sum.py", ""],
  ["pytest --doctest-modules sum.py", ""],
  ["ruff check src/ sum.py", ""],
  ["pytest src", ""],
  ["../outside.sh", ""],
  ['test -n "$(node check.js)"', "check.js"],
  ["for a in b c; do node check.js < input.txt 2>&1; done", "check.js"],
  ["tsc && node sum.js > out.txt", ""],
  ["sh <<EOF\nnode check.js\nEOF", "check.js"],
  ["if exist web (node check.js 2>&1) else 'exit", "check.js"],
])("`%s` leads to [%s]", async (run, expected) => {
  const { files } = await followChecks([testCheck({ run })], async (path) => project[path] ?? "", ["web"]);
  expect([...files.keys()].sort().join(" ")).toBe(expected);
});
