import { type Ecosystem, type Folder, isAuxiliary, type Machine } from "./ecosystem.ts";

const readScripts = 200;
const otherBuilds = ["Makefile", "meson.build", "package.json", "pyproject.toml", "go.mod", "Cargo.toml"];

export const cmake: Ecosystem = {
  name: "cmake",
  async checks(folder, machine) {
    if (!(await canBuild(folder, machine, "cmake", "CMakeLists.txt"))) return {};
    const text = await scriptsText(folder, /(^|\/)CMakeLists\.txt$|\.cmake$/);
    const hasTests =
      /\b(enable_testing\s*\(|include\s*\(\s*CTest\b)/i.test(text) &&
      /(add_tests?|_discover_tests|ParseAndAddCatchTests)\s*\(/i.test(text);
    if (!hasTests) return {};
    const project = /\bproject\s*\(\s*"?([\w.+-]+)/i.exec(text)?.[1] ?? "";
    const options = [...text.matchAll(/\b\w*option\s*\(\s*([\w${}]+)/gi)].map(([, name = ""]) =>
      name.replace(/\$\{(CMAKE_)?PROJECT_NAME\}/, project),
    );
    const standard = /\bBUILD_TESTING\b/.test(text) ? ["BUILD_TESTING"] : [];
    // A switch need not be declared: `if(ENABLE_TESTS)` is one, unless the scripts set it themselves.
    const undeclared = [...text.matchAll(/\bif\s*\(\s*(\w+)\s*\)/gi)]
      .map(([, name = ""]) => name)
      .filter((name) => !new RegExp(`\\bset\\s*\\(\\s*${name}\\b(?![^)]*\\bCACHE\\b)`, "i").test(text));
    const switches = [
      ...testSwitches([...standard, ...options], project),
      ...testSwitches(undeclared, project),
    ];
    const settings = [...new Set(switches)].map((name) => ` -D${name}=ON`);
    // CMake 4 refuses such a project otherwise.
    if (/cmake_minimum_required\s*\(\s*VERSION\s+(2\.|3\.[0-4]\b)(?![\d.]*\.\.\.)/i.test(text))
      settings.push(" -DCMAKE_POLICY_VERSION_MINIMUM=3.5");
    const build = buildFolder(folder);
    const steps = [
      `cmake -S . -B ${build}${settings.join("")}`,
      `cmake --build ${build}`,
      `cd ${build}`,
      `ctest --output-on-failure${machine.windows ? " -C Debug" : ""}`,
    ];
    return { test: steps.join(" && ") };
  },
};

export const meson: Ecosystem = {
  name: "meson",
  async checks(folder, machine) {
    if (!(await canBuild(folder, machine, "meson", "meson.build"))) return {};
    if ((await cmake.checks(folder, machine)).test) return {};
    const text = await scriptsText(folder, /(^|\/)meson(\.build|\.options|_options\.txt)$/);
    if (!/^\s*test\s*\(/m.test(text)) return {};
    const project = /\bproject\s*\(\s*'([^']+)/.exec(text)?.[1] ?? "";
    const options = text.matchAll(/\boption\s*\(\s*'([\w-]+)'[^)]*?type\s*:\s*'(boolean|feature)'/g);
    const types = new Map([...options].map(([, name = "", type]) => [name, type]));
    const settings = testSwitches([...types.keys()], project).map(
      (name) => ` -D${name}=${types.get(name) === "feature" ? "enabled" : "true"}`,
    );
    const build = buildFolder(folder);
    return { test: `meson setup ${build}${settings.join("")} && meson test -C ${build} --print-errorlogs` };
  },
};

/** A missing program is asked for only where the project has no other build. An extension is built by its package. */
async function canBuild(folder: Folder, machine: Machine, program: string, script: string): Promise<boolean> {
  if (!folder.has(script)) return false;
  const packages = (await folder.read("pyproject.toml")) + (await folder.read("package.json"));
  if (/scikit.build|mesonpy|cmake-js/.test(packages)) return false;
  return machine.hasProgram(program) || !otherBuilds.some((file) => file !== script && folder.has(file));
}

/** The project's own build scripts without their comments, the top ones first. */
async function scriptsText(folder: Folder, name: RegExp): Promise<string> {
  const isForeign = (path: string) =>
    isAuxiliary(path) || /(^|\/)(subprojects|extern(al)?|deps)\//.test(path);
  const scripts = folder.files
    .filter((path) => name.test(path) && !isForeign(path))
    .sort((a, b) => a.split("/").length - b.split("/").length);
  const texts = await Promise.all(scripts.slice(0, readScripts).map(folder.read));
  return texts.join("\n").replace(/^[ \t]*#.*/gm, "");
}

/** The options that switch the tests on, such as `FMT_TEST`, and not those for a special kind, such as `FMT_CUDA_TEST`. */
function testSwitches(options: string[], project: string): string[] {
  const letters = (name: string) => name.toLowerCase().replace(/[^a-z\d]/g, "");
  const names = [...new Set(options)].filter((name) => /^[\w-]+$/.test(name));
  return names.filter((name) => {
    const [, before] = /^(.*?)(?:unit)?test(?:s|ing)?(?:enabled?)?$/.exec(letters(name)) ?? [];
    if (before === undefined || /(^|[_-])(no|disable|skip|without)[_-]/i.test(name)) return false;
    const owner = before.replace(/build|enable|with/g, "");
    const sharers = names.filter((other) => letters(other).startsWith(owner));
    return letters(project).includes(owner) || sharers.length > Math.max(1, names.length / 2);
  });
}

/** One level down, where tests expect it, and under a name that git is likely to ignore. */
function buildFolder({ files }: Folder): string {
  return files.some((path) => /^build(\/|$)/i.test(path)) ? "build-tests" : "build";
}
