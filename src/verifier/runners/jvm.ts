import { existsSync, readdirSync, statSync } from "node:fs";
import { basename, join } from "node:path";
import { chunksOf, type RawTest, type Reading, sizeProblem } from "../reports/report.ts";
import { type Environment, type Runner, type Site, writeHooks } from "./runner.ts";

/** A build tool that leaves a JUnit file for each test class, wherever it is called from. */
interface BuildTool {
  name: string;
  /** Files that mark one of its projects. */
  manifests: string[];
  /** Its output, for a project that lies too deep to be noticed by those. */
  voice: RegExp;
  /** The folder of a module in which it builds, and a glob of the reports inside that. */
  outputFolder: string;
  reports: string;
  /** Its own words for a failed compiler, and the compiler's lines, with `file`, `line` and `message`. */
  compilerFailed: RegExp;
  compilerError: RegExp;
  /** Its words for a test process that ended too early. */
  crashed: RegExp;
  extend?(env: Environment, site: Site): Environment;
}

const sourceKinds = { java: "java", kotlin: "kt", groovy: "groovy", scala: "scala" };

function jvmRunner(tool: BuildTool): Runner {
  const marker = `${tool.name}-start`;
  return {
    arm(site, env) {
      // A file's time, since the file system's clock need not be ours.
      writeHooks(site.hooks, { [marker]: "" });
      return tool.extend?.(env, site) ?? env;
    },
    async read(site, output) {
      if (!tool.voice.test(output) && !hasProject(site, tool.manifests)) return [];
      const startMs = statSync(join(site.hooks, marker), { throwIfNoEntry: false })?.mtimeMs ?? Infinity;
      const files = (await findReports(site, tool)).filter((file) => statSync(file).mtimeMs > startMs);
      const tooLarge = sizeProblem(files);
      if (tooLarge) return [{ runner: tool.name, tests: [], problem: tooLarge }];
      const readings: Reading[] = [];
      for (const file of files) readings.push(await readReport(file, tool));
      return [...readings, ...mishaps(output, tool)];
    },
  };
}

/** Spares every other project a search of its whole checkout. */
function hasProject({ checkout, cwd }: Site, manifests: string[]): boolean {
  const children = existsSync(cwd) ? readdirSync(cwd, { withFileTypes: true }) : [];
  const folders = children.flatMap((child) => (child.isDirectory() ? join(cwd, child.name) : []));
  return [checkout, cwd, ...folders].some((folder) =>
    manifests.some((name) => existsSync(join(folder, name))),
  );
}

async function findReports({ checkout }: Site, { outputFolder, reports }: BuildTool): Promise<string[]> {
  const { glob } = await import("tinyglobby");
  const options = {
    cwd: checkout,
    ignore: ["**/node_modules/**"],
    absolute: true,
    followSymbolicLinks: false,
  };
  return (await glob(`**/${outputFolder}/${reports}`, options)).sort();
}

async function readReport(report: string, { name, outputFolder }: BuildTool): Promise<Reading> {
  const { readJunit } = await import("../reports/junit.ts");
  const reading = await readJunit(chunksOf(report));
  const module = report.slice(0, report.lastIndexOf(`/${outputFolder}/`));
  const reportSource = findSource(module, basename(report, ".xml").replace(/^TEST-/, ""));
  const tests = reading.tests.map((test) => {
    // The suite is left out: Surefire files nested classes under whichever of them ran last.
    const path = test.path.slice(-2);
    return { ...test, path, file: findSource(module, path[0] ?? "") ?? reportSource };
  });
  return { ...reading, runner: name, tests };
}

function findSource(module: string, className: string): string | undefined {
  const sources = join(module, "src");
  const stem = /^[\p{L}\p{N}_.]+(?=\$|$)/u.exec(className)?.[0].replaceAll(".", "/");
  if (!stem || !statSync(sources, { throwIfNoEntry: false })?.isDirectory()) return undefined;
  return readdirSync(sources)
    .flatMap((set) =>
      Object.entries(sourceKinds).map(([kind, end]) => join(sources, set, kind, `${stem}.${end}`)),
    )
    .find(existsSync);
}

/** What kept tests from running, which no report file tells of. */
function mishaps(output: string, { name, compilerFailed, compilerError, crashed }: BuildTool): Reading[] {
  const failures = new Map<string, RawTest>();
  for (const { groups = {} } of compilerFailed.test(output) ? output.matchAll(compilerError) : []) {
    const { file = "", line, message } = groups;
    if (failures.has(file)) continue;
    failures.set(file, { path: [], file, line: Number(line), message, status: "failed", loadFailure: true });
  }
  const problem = crashed.test(output)
    ? `A test process of ${name} ended before its tests had finished.`
    : undefined;
  return failures.size > 0 || problem ? [{ runner: name, tests: [...failures.values()], problem }] : [];
}

const surefireClass = /(?:^|\/)src\/test\/(?:java|kotlin)\/([\w/]+)\.(?:java|kt)$/;
/** Failsafe's. Surefire would run one that it is given by name, without what the build starts for it. */
const integrationTest = /(^|\/)IT[A-Z]\w*$|IT(Case)?$|IntegrationTests?$/;

/** As a system property, which reaches Maven behind any script. A module that has none of the classes runs nothing. */
function selectForSurefire(env: Environment, site: Site): Environment {
  const classes = (site.files ?? []).map((file) => surefireClass.exec(file)?.[1]);
  if (classes.length === 0 || classes.some((name) => !name || integrationTest.test(name))) return env;
  if (!hasProject(site, ["pom.xml"])) return env;
  writeHooks(site.hooks, { "scope.taken": "" });
  const selection = `-Dtest=${classes.join(",")} -Dsurefire.failIfNoSpecifiedTests=false -DfailIfNoTests=false`;
  return { ...env, MAVEN_OPTS: `${env.MAVEN_OPTS ?? ""} ${selection}`.trim() };
}

const besideTests =
  "checkstyle pmd cpd spotbugs spotless.check enforcer rat license animal.sniffer maven.javadoc";

/** Maven's own short-lived JVM gains nothing from the optimising compiler. */
function hurryMaven(env: Environment, { mutantCache, untilFailure }: Site): Environment {
  const skips = besideTests.split(" ").map((plugin) => `-D${plugin}.skip=true`);
  const options = [
    ...(mutantCache ? ["-XX:TieredStopAtLevel=1", ...skips] : []),
    ...(untilFailure ? ["-Dsurefire.skipAfterFailureCount=1"] : []),
  ];
  return options.length > 0
    ? { ...env, MAVEN_OPTS: [env.MAVEN_OPTS ?? "", ...options].join(" ").trim() }
    : env;
}

export const mavenRunner = jvmRunner({
  name: "maven",
  manifests: ["pom.xml"],
  voice: /^\[INFO\] (Scanning for projects|BUILD )/m,
  outputFolder: "target",
  // Surefire's and Failsafe's, also where a project has renamed their folders.
  reports: "*/TEST-*.xml",
  compilerFailed: /^\[ERROR\] Failed to execute goal .*Compilation failure/m,
  compilerError:
    /^\[ERROR\] (?:file:\/\/)?(?<file>(?:\/|\w:).+?\.(?:java|kt)): ?[[(]?(?<line>\d+)[,:] ?\d+[\])]? (?<message>.*)/gm,
  crashed: /^\[ERROR\] .*The forked VM terminated without properly saying goodbye/m,
  extend: (env, site) => hurryMaven(selectForSurefire(env, site), site),
});

/** The Owner's daemon would outlive the check, and a result from the build cache was not run here. */
const isolated = "-Dorg.gradle.daemon=false -Dorg.gradle.caching=false";

export const gradleRunner = jvmRunner({
  name: "gradle",
  manifests: ["build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts"],
  voice: /^> Task :/m,
  outputFolder: "build",
  reports: "test-results/**/TEST-*.xml",
  compilerFailed: /^Execution failed for task '[^']*:compile/m,
  compilerError:
    /^(?:e: file:\/\/)?(?<file>(?:\/|\w:[\\/]).+?\.(?:java|kt)):(?<line>\d+):(?: error:|\d+) (?<message>.*)/gm,
  crashed:
    /^\s*> (Test process encountered an unexpected problem|Process 'Gradle Test Executor \d+' finished with non-zero)/m,
  extend: (env) => ({ ...env, GRADLE_OPTS: `${env.GRADLE_OPTS ?? ""} ${isolated}`.trim() }),
});
