import { expect } from "vitest";
import { testWith } from "../support/installed.ts";
import { scenario } from "../verifier/scenario.ts";

const extension = (answer: number) => ({
  "fast.c": `#include <Python.h>
static struct PyModuleDef definition = { PyModuleDef_HEAD_INIT, "fast" };
PyMODINIT_FUNC PyInit_fast(void) {
  PyObject *module = PyModule_Create(&definition);
  PyModule_AddIntConstant(module, "answer", ${answer});
  return module;
}\n`,
});
const testOf = (holds: string) => `import unittest, fast, made
class Answer(unittest.TestCase):
    def test_answer(self): self.assertTrue(${holds})\n`;
const tables = ['[build-system]\nrequires = ["setuptools"]\n', '[project]\nname = "fast"\nversion = "1"\n'];
const base = {
  ...extension(1),
  "pyproject.toml": tables.join(""),
  "setup.py": `import shutil, setuptools
shutil.copy("made.txt", "made.py")
setuptools.setup(py_modules=[], ext_modules=[setuptools.Extension("fast", ["fast.c"])])\n`,
  "made.txt": "fine = True\n",
  "tests/test_old.py": testOf("fast.answer > 0 and made.fine"),
};

testWith("uv", "--version")(
  "what an install compiles and generates is that of the tree, and tests alone do not make it again",
  async () => {
    const setup = "uv sync";
    const check = { run: "python -m unittest discover -s tests" };
    const project = await scenario(base, { setup: [setup], check });
    const verdict = await project.verify({
      ...extension(2),
      "tests/test_new.py": testOf("fast.answer == 2"),
    });
    expect(verdict, JSON.stringify(verdict)).toMatchObject({ outcome: "pass", witnessCount: 1 });
    await project.verify({
      "pyproject.toml": `[tool.coverage.run]\nbranch = true\n${tables.toReversed().join("")}`,
    });
    expect(project.timesRun(setup)).toBe(2);
    expect((await project.verify({ "made.txt": "fine = False\n" })).outcome).toBe("fail");
  },
);
