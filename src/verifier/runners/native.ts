import { existsSync, readdirSync, statSync } from "node:fs";
import { availableParallelism } from "node:os";
import { delimiter, join } from "node:path";
import { unlessMissing } from "../../platform/files.ts";
import { chunksOf, type Reading, sizeProblem } from "../reports/report.ts";
import shim from "./hooks/shim.sh?raw";
import { type Runner, shimScript, writeHooks } from "./runner.ts";

/** A command that names its own report, or that runs no tests, is left as it is. */
const askForReport = `case " $* " in
  *" --output-junit"* | *" -N "* | *" --show-only"* | *" --build-and-test "* | *" -S "* | *" --version "* | *" --help"*) ;;
  *) set -- --output-junit "$assay_folder/$$.xml" "$@" ;;
esac`;

/** CTest writes JUnit when asked, which a shim does. */
export const ctestRunner: Runner = {
  arm(site, env) {
    const path = env.PATH?.split(delimiter) ?? [];
    if (process.platform === "win32" || !path.some((entry) => existsSync(join(entry, "ctest")))) return env;
    const folder = join(site.hooks, "ctest");
    const settings = {
      folder,
      program: "ctest",
      variable: "CTEST_OUTPUT_ON_FAILURE",
      value: "1",
      separator: "",
    };
    writeHooks(folder, { ctest: shimScript(site, settings, `${askForReport}\n${shim}`) });
    const isProject = existsSync(join(site.cwd, "CMakeLists.txt"));
    return {
      ...(isProject && { CMAKE_BUILD_PARALLEL_LEVEL: String(availableParallelism()) }),
      ...env,
      PATH: [folder, ...path].join(delimiter),
    };
  },
  async read(site, output) {
    const folder = join(site.hooks, "ctest");
    const names = (unlessMissing(() => readdirSync(folder)) ?? []).filter((name) => name.endsWith(".xml"));
    if (names.length === 0 && /^No tests were found!!!/m.test(output))
      return [{ runner: "ctest", tests: [] }];
    const files = names.map((name) => join(folder, name));
    // The suite is named for the machine.
    return readReports(
      "ctest",
      files.sort((a, b) => statSync(a).mtimeMs - statSync(b).mtimeMs),
      -1,
    );
  },
};

/** Meson leaves JUnit in its build folder. */
export const mesonRunner: Runner = {
  arm(site, env) {
    if (existsSync(join(site.cwd, "meson.build"))) writeHooks(site.hooks, { "meson-start": "" });
    return env;
  },
  async read({ hooks, cwd }) {
    const start = statSync(join(hooks, "meson-start"), { throwIfNoEntry: false });
    if (!start) return [];
    const { glob } = await import("tinyglobby");
    const options = { cwd, absolute: true, followSymbolicLinks: false, dot: true };
    const found = await glob("{*,*/*}/meson-logs/testlog*.junit.xml", options);
    return readReports("meson", found.filter((file) => statSync(file).mtimeMs > start.mtimeMs).sort(), 0);
  },
};

/** A test keeps its names from `firstName` on. */
async function readReports(runner: string, files: string[], firstName: number): Promise<Reading[]> {
  const problem = sizeProblem(files);
  if (problem) return [{ runner, tests: [], problem }];
  const readings: Reading[] = [];
  for (const file of files) {
    const { readJunit } = await import("../reports/junit.ts");
    const reading = await readJunit(chunksOf(file));
    const tests = reading.tests.map((test) => ({ ...test, path: test.path.slice(firstName) }));
    readings.push({ ...reading, runner, tests });
  }
  return readings;
}
