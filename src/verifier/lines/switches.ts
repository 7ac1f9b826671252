// Compiling is most of a Rust mutant's time. So each function gets a copy of its body for each of its mutants, behind
// a switch that is read at run time, and one build serves them all. Every trial still has processes of its own.
import { stripVTControlCharacters } from "node:util";
import { tryGit } from "../../platform/git.ts";
import type { Range } from "../change/blobs.ts";
import { replaceSpans, type Span } from "../change/code.ts";
import { type Comparison, failuresOf } from "../compare/comparison.ts";
import { type CheckRun, type Overlay, switchPlaceholder } from "../running/check-run.ts";
import type { TrialRunner } from "../running/trial.ts";
import { grammarOf, nodesOf, readTree } from "../syntax.ts";
import type { Workbench } from "../workbench.ts";
import { overlayFor, type Source } from "./plan.ts";
import { resultOf } from "./results.ts";
import type { Breakage, TrialStep } from "./schedule.ts";

/** One mutant, as a copy of the body that it lies in. */
interface Arm {
  id: string;
  path: string;
  body: Span;
  text: string;
}

/** Fewer would not repay the build. */
const leastArms = 4;
/** More would make one build cost as much as many. */
const maxChars = 100_000;
const maxBuilds = 4;

/** Every line's first mutant comes before any line's second. */
function armsOf(sources: Source[]): Arm[] {
  const ranked = sources.flatMap(({ path, text, lines }) => {
    const bodies = grammarOf(path) === "rust" ? bodiesOf(path, text) : [];
    return lines.flatMap(({ mutants }) =>
      mutants.flatMap(({ id, splices }, round) => {
        const body = bodies.find((span) =>
          splices.every(({ start, end }) => span.start <= start && end <= span.end),
        );
        if (!body) return [];
        const moved = splices.map((each) => ({
          ...each,
          start: each.start - body.start,
          end: each.end - body.start,
        }));
        return { round, id, path, body, text: replaceSpans(text.slice(body.start, body.end), moved) };
      }),
    );
  });
  let chars = 0;
  return ranked
    .sort((a, b) => a.round - b.round)
    .filter(({ text }) => {
      chars += text.length;
      return chars <= maxChars;
    });
}

/** Only the outermost, so that none overlaps another. The compiler itself runs a `const fn`. */
function bodiesOf(path: string, text: string): Span[] {
  const spans = readTree(path, text, (root) =>
    nodesOf(root, "function_item").flatMap((item) => {
      const body = item.childForFieldName("body");
      if (!body) return [];
      const isConstant = /\bconst\b[^(<]*\bfn\b/.test(text.slice(item.startIndex, body.startIndex));
      return { start: body.startIndex, end: body.endIndex, isConstant };
    }),
  );
  let end = 0;
  return (spans ?? []).filter((span) => {
    if (span.start < end) return false;
    end = span.end;
    return !span.isConstant;
  });
}

/** It panics where it cannot read, so that a mutant is never silently off. */
const readSwitch = `{ extern crate std as assay; static ON: assay::sync::OnceLock<usize> = assay::sync::OnceLock::new(); *ON.get_or_init(|| assay::fs::read_to_string(${switchPlaceholder}).unwrap().parse().unwrap()) }`;

/** Arms count from 1, and each starts a line with its number. */
function withSwitches(sources: Source[], arms: Arm[]): Breakage {
  const splices = sources.flatMap(({ path, text }) => {
    const bodies = new Set(arms.flatMap((arm) => (arm.path === path ? arm.body : [])));
    return [...bodies].map((body) => {
      const copies = arms.flatMap((arm, index) =>
        arm.body === body ? `/*arm*/ ${index + 1} => ${arm.text},\n` : [],
      );
      const unbroken = `/*arm*/ _ => ${text.slice(body.start, body.end)}`;
      return {
        ...body,
        path,
        text: `{ #![allow(warnings)] match (${readSwitch}) {\n${copies.join("")}${unbroken} } }`,
      };
    });
  });
  return { id: "switches", splices, tried: "" };
}

/** The numbers of the arms in which the compiler found an error. */
function refusedArms(run: CheckRun, overlay: Overlay): Set<number> {
  const said = stripVTControlCharacters(
    [run.output, ...failuresOf(run).map(({ message }) => message)].join("\n"),
  );
  return new Set(
    [...said.matchAll(/^error.*\n\s*--> (.+):(\d+):\d+$/gm)].flatMap(([, file, line]) => {
      const found = overlay.find(({ path }) => `/${path}`.endsWith(`/${file}`));
      const above = found?.bytes.toString().split("\n").slice(0, Number(line));
      return Number(above?.findLast((row) => row.startsWith("/*arm*/"))?.split(" ")[1]) || [];
    }),
  );
}

/** A macro or a build script would keep the mutant that was on when it ran. */
async function runsCodeToBuild({ repository, commit }: Workbench & Range): Promise<boolean> {
  const pattern = 'proc[-_]macro *= *true|"proc-macro"|build[-_]dependencies';
  return (await tryGit(repository, ["grep", "-qE", pattern, commit, "--", "*Cargo.toml"])).exitCode !== 1;
}

/** What to run in place of the step's own edit. `buildMs` is the time that it may need to compile again. */
export type Switched = (
  comparison: Comparison,
  step: TrialStep,
) => Promise<{ overlay: Overlay; switchedOn: number; buildMs: number } | undefined>;

/** The switches serve a suite's first choice of tests, and only if those pass with every switch off. */
export function openSwitches(bench: Workbench & Range, trials: TrialRunner, sources: Source[]): Switched {
  async function build(comparison: Comparison, files: string[] | undefined) {
    const { check, candidate } = comparison;
    if (candidate.report.state === "none" || candidate.report.runners.join() !== "cargo test")
      return undefined;
    let arms = armsOf(sources);
    if (arms.length < leastArms || (await runsCodeToBuild(bench))) return undefined;
    for (let builds = 0; builds < maxBuilds && arms.length >= leastArms; builds++) {
      const overlay = overlayFor(sources, withSwitches(sources, arms));
      const trial = { check, commit: bench.commit, label: "the change", isMutant: true };
      const startedAt = performance.now();
      const run = await trials.run({ ...trial, overlay, files, switchedOn: 0 });
      const buildMs = Math.round(performance.now() - startedAt);
      if (resultOf(run, comparison, files).kind === "passed") return { arms, overlay, buildMs };
      const refused = refusedArms(run, overlay);
      if (refused.size === 0) break;
      arms = arms.filter((_, index) => !refused.has(index + 1));
    }
    return undefined;
  }

  const bySuite = new Map<string, { scope: string | undefined; built: ReturnType<typeof build> }>();
  return async (comparison, { suite, files, breakage }) => {
    if (!breakage) return undefined;
    const scope = files?.join("\n");
    const first = bySuite.get(suite) ?? { scope, built: build(comparison, files) };
    bySuite.set(suite, first);
    const built = first.scope === scope ? await first.built : undefined;
    const index = built?.arms.findIndex(({ id }) => id === breakage.id) ?? -1;
    return built && index >= 0
      ? { overlay: built.overlay, switchedOn: index + 1, buildMs: built.buildMs }
      : undefined;
  };
}
