import picomatch from "picomatch";
import type { PackageManager } from "./ecosystem.ts";

type Scripts = Record<string, string>;
type Manager = PackageManager["name"];

export function scriptCommand(manager: Manager, name: string): string {
  // `bun test` is Bun's own runner, whatever the script says.
  return name === "test" && manager !== "bun" ? `${manager} test` : `${manager} run ${name}`;
}

/** Every line that running the script runs. */
export function textOf(name: string, scripts: Scripts): string {
  return [...reachedScripts(name, scripts).values()].join("\n");
}

/** The script and those that it calls, each with its own lines and those of its hooks. */
export function reachedScripts(name: string, scripts: Scripts): Map<string, string> {
  const linesOf = (each: string) =>
    [`pre${each}`, each, `post${each}`].map((part) => scripts[part] ?? "").join("\n");
  const reached = new Map([[name, linesOf(name)]]);
  for (const lines of reached.values()) {
    for (const called of calledScripts(lines, Object.keys(scripts))) reached.set(called, linesOf(called));
  }
  return reached;
}

function calledScripts(line: string, names: string[]): string[] {
  const calls = line.match(/\b(npm|pnpm|yarn|bun run|run-[sp]|npm-run-all)\b[^&|;\n]*/g) ?? [];
  const words = calls.flatMap((call) => call.split(/[\s"']+/)).map((word) => word.replace(/^npm:/, ""));
  const isCalled = picomatch(words.filter((word) => /^\w/.test(word)));
  return names.filter((name) => isCalled(name));
}

/** One command of a script. Only `test` steps say whether the tests pass. */
export interface Step {
  line: string;
  kind: "test" | "lint" | "types" | "network";
  /** The script that the line does no more than call. */
  script?: string;
}

const programs: [Step["kind"], RegExp][] = [
  ["network", /^(npm(@\S+|@['"][^'"]*['"])?|pnpm|yarn( npm)?|bun) audit\b/],
  ["network", /^(aud|audit-ci|better-npm-audit|snyk|nsp|codecov|coveralls)(\s|$)/],
  [
    "lint",
    /^(xo|eslint|(semi|ts-)?standard|prettier|biome|oxlint|jshint|tslint|stylelint|eclint|knip|publint)(\s|$)/,
  ],
  ["types", /^(tsd|attw|dtslint|tstyche|(vue-)?tsc\b.* --noEmit)(\s|$)/],
];
const scriptNames: [Step["kind"], RegExp][] = [
  ["lint", /^((test|check)[:-])?lint(:|$)/],
  ["types", /^(type-?check|(check|test)[:-]types?)(:|$)/],
];
const scriptCall =
  /^(?:npm run(?:-script)?|(?:pnpm|yarn)(?: run)?|bun run)(?: -s| --silent)? ([\w:.-]+)(?: -s| --silent)?$/;

/** What running the script does, in order. A script that it calls is opened only where it mixes kinds of work. */
function stepsOf(name: string, scripts: Scripts, callers: string[] = []): Step[] {
  const lines = [`pre${name}`, name, `post${name}`].flatMap((part) => commandsIn(scripts[part] ?? ""));
  return lines.flatMap((line): Step[] => {
    const script = scriptCall.exec(line)?.[1];
    if (!script || !scripts[script] || [name, ...callers].includes(script)) {
      const program = line.replace(/^(npx|bunx|pnpm exec)( -y| --yes)? /, "");
      return [{ line, kind: programs.find(([, pattern]) => pattern.test(program))?.[0] ?? "test" }];
    }
    const inner = stepsOf(script, scripts, [name, ...callers]);
    const isUniform = inner.every(({ kind }) => kind === inner[0]?.kind);
    const kind =
      scriptNames.find(([, pattern]) => pattern.test(script))?.[0] ?? (isUniform && inner[0]?.kind);
    return kind ? [{ line, kind, script }] : inner;
  });
}

/** Only a plain chain of `&&` comes apart. In any other script, one command may depend on another. */
export function commandsIn(script: string): string[] {
  const bare = script.replace(/"[^"]*"|'[^']*'/g, (quoted) => "_".repeat(quoted.length));
  if (/\|\||[;()`\n#]|(?<![&>])&(?!&)|(^|&&)\s*(cd|export|set|source|\.) /.test(bare)) return [`(${script})`];
  const ends = [...bare.matchAll(/&&|$/g)].map(({ index }) => index);
  return ends.map((end, at) => script.slice((ends[at - 1] ?? -2) + 2, end).trim()).filter(Boolean);
}

/** The steps of a test script that also lints, checks types or audits. Empty for one that is best run as it is. */
export function mixedSteps(name: string, scripts: Scripts): Step[] {
  const steps = stepsOf(name, scripts);
  const tests = steps.filter(({ kind }) => kind === "test");
  const needsManager = steps.some(({ line }) => /npm_/.test(line));
  return tests.length > 0 && tests.length < steps.length && !needsManager ? steps : [];
}

/** The script's steps that run tests. Empty where it needs its package manager. */
export function testSteps(name: string, scripts: Scripts): Step[] {
  if (!scripts[name] || /npm_|INIT_CWD/.test(textOf(name, scripts))) return [];
  return stepsOf(name, scripts).filter(({ kind }) => kind === "test");
}

const launcher = /^(npx --no-install|pnpm exec|yarn run|bun run) /;

/** Tells whether `command` runs a step, itself or through the scripts that it calls. */
export function runBy(command: string, scripts: Scripts): (step: Step) => boolean {
  const called = calledScripts(command, Object.keys(scripts));
  const reached = new Map(called.flatMap((name) => [...reachedScripts(name, scripts)]));
  const lines = [command, ...reached.values()].flatMap((text) => text.split(/\s*(?:&&|\n)\s*/));
  return ({ line, script }) =>
    script ? reached.has(script) : lines.some((each) => each === line || each.replace(launcher, "") === line);
}
