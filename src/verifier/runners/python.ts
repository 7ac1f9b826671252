import { readdirSync, realpathSync, writeFileSync } from "node:fs";
import { delimiter, join, sep } from "node:path";
import { unlessMissing } from "../../platform/files.ts";
import canary from "./hooks/python/assay_canary.py?raw";
import events from "./hooks/python/assay_events.py?raw";
import pytest from "./hooks/python/assay_pytest.py?raw";
import startup from "./hooks/python/assay_startup.py?raw";
import unittest from "./hooks/python/assay_unittest.py?raw";
import customize from "./hooks/python/customize.py?raw";
import { type Runner, type Site, withEntry, writeHooks } from "./runner.ts";

const files = {
  "assay_events.py": events,
  "assay_canary.py": canary,
  "assay_startup.py": startup,
  "assay_unittest.py": unittest,
  "sitecustomize.py": customize,
  "usercustomize.py": customize,
  "assay_pytest.py": pytest,
  // An entry point, because a plugin named with `-p` stops pytest wherever the import path is lost.
  "assay_hooks-1.dist-info/METADATA": "Metadata-Version: 2.1\nName: assay-hooks\nVersion: 1\n",
  "assay_hooks-1.dist-info/entry_points.txt": "[pytest11]\nassay = assay_pytest\n",
};

const launchers = ["python", "python3", "pytest", "coverage", "uv", "poetry", "pdm", "pipenv", "tox", "nox"];

const pathFile =
  'import os, sys; "ASSAY_EVENTS" in os.environ and "ASSAY_HOOKS" in os.environ and (sys.path.append(os.path.join(os.environ["ASSAY_HOOKS"], "python")), __import__("assay_startup"))\n';

/** Runners inside Python, whose hooks go last on the import path. */
export const pythonRunner: Runner = {
  arm(site, env) {
    const folder = join(site.hooks, "python");
    writeHooks(folder, files);
    // No shim sees `PYTHONPATH=src .venv/bin/pytest`.
    for (const packages of ownSitePackages(site)) writeFileSync(join(packages, "assay_hooks.pth"), pathFile);
    return withEntry(site, env, { variable: "PYTHONPATH", value: folder, separator: delimiter }, launchers);
  },
};

/** Those of virtualenvs that really lie in the checkout: a link may lead to the Owner's. */
function ownSitePackages({ checkout, cwd }: Site): string[] {
  const inside = realpathSync(checkout) + sep;
  return [...new Set([checkout, cwd])]
    .map((folder) => join(folder, ".venv", "lib"))
    .flatMap((lib) => [lib, ...(unlessMissing(() => readdirSync(lib)) ?? []).map((name) => join(lib, name))])
    .flatMap((folder) => unlessMissing(() => realpathSync(join(folder, "site-packages"))) ?? [])
    .filter((folder) => folder.startsWith(inside));
}
