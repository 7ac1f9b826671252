import { aroundDifference, code, fitted } from "./columns.ts";
import { grouped } from "./numbers.ts";
import type { Finding, Rewrites, Verdict } from "./verdict.ts";

/** The findings that come from one thing that the change did, as one thing to read and to accept. */
export interface Cause {
  /** Accepting it accepts all of its findings. */
  id: string;
  severity: Finding["severity"];
  /** The first says what happened, and the others what follows from it. */
  sentences: string[];
  /** The verdict's `rewrites` belong under it. */
  isTestChange: boolean;
  findings: Finding[];
}

/** The kinds of finding that a change to existing tests gives. */
export const testChangeKinds: Finding["kind"][] = [
  "guarded-change",
  "test-gone",
  "assertions-lost",
  "test-silenced",
  "inline-test-changed",
];

const nameColumns = 60;

/** Changed tests come last, next to their table. Each list of names stops after `shown`. */
export function causesOf(verdict: Verdict, shown = 2): Cause[] {
  const causes = new Map<string, Cause>();
  for (const finding of verdict.findings) {
    const { severity, kind, group: id = finding.id } = finding;
    const key = `${severity} ${id}`;
    const isTestChange = testChangeKinds.includes(kind);
    if (!causes.has(key)) causes.set(key, { id, severity, sentences: [], isTestChange, findings: [] });
    causes.get(key)?.findings.push(finding);
  }
  return [...causes.values()]
    .map((cause) => ({ ...cause, sentences: sentencesOf(cause, verdict, shown) }))
    .sort((a, b) => Number(a.isTestChange) - Number(b.isTestChange));
}

/** Findings of one cause often quote the same tests and the same diff, which this gives once. */
export function detailOf({ findings }: Cause): string {
  const parts = findings.flatMap(({ detail = "" }) => detail.split(/\n+(?=diff --git )/));
  const heading = (part: string) => (part.startsWith("diff --git ") ? part.split("\n", 1).join() : part);
  const longestLast = parts.toSorted((a, b) => a.length - b.length);
  const once = new Map(longestLast.map((part) => [heading(part), part.trimEnd()]));
  return [...new Set(parts.map(heading))].map((key) => once.get(key)).join("\n");
}

function sentencesOf({ findings, isTestChange }: Cause, verdict: Verdict, shown: number): string[] {
  const messages = [...new Set(findings.map(({ message }) => message))];
  if (isTestChange) return testChangeSentences(findings, verdict.rewrites, shown);
  const tests = testsIn(findings);
  const kind = findings[0]?.kind;
  if (tests.count > 0 && kind === "flaky")
    return [`${listOf(tests, shown)} passed before, and now failed once and passed once.`];
  if (tests.count === 0 || kind !== "still-failing") return messages;
  const isListed = verdict.checks.some(
    ({ outcome, failures }) => outcome === "fail" && failures.some(({ test }) => tests.names.includes(test)),
  );
  const which = isListed ? `${grouped(tests.count)} of the tests above` : listOf(tests, shown);
  return [`The change does not fix ${which}, which failed before it too.`];
}

function testChangeSentences(findings: Finding[], rewrites: Rewrites | undefined, shown: number): string[] {
  const ofKind = (wanted: Finding["kind"]) => findings.filter(({ kind, tests }) => kind === wanted && tests);
  const [dropping, bending] = [ofKind("test-gone"), ofKind("guarded-change")];
  const typed = [...dropping, ...bending];
  if (typed.length === 0) return findings.map(({ message }) => message);

  const { deleted = { names: [], count: 0 }, lines = [] } = rewrites ?? {};
  const touched = new Set([...bending, ...lines].flatMap(({ file }) => file ?? []));
  const edited = [...touched].filter((file) => !deleted.names.includes(file));
  const deeds = [
    ...(deleted.count > 0 ? [`deletes ${listOf(deleted, shown)}`] : []),
    ...(edited.length > 0 ? [`edits ${listOf({ names: edited, count: edited.length }, shown)}`] : []),
  ];
  const isShown = ({ kind, file = "" }: Finding) =>
    kind === "assertions-lost" && (deleted.names.includes(file) || lines.some((line) => line.file === file));
  return [
    ...(deeds.length > 0 ? [`The change ${deeds.join(", and ")}.`] : []),
    ...effects(testsIn(dropping), testsIn(bending), deleted.names, shown),
    ...(bending.some(({ failedBefore }) => failedBefore) ? [unfixed] : []),
    ...findings.filter((found) => !typed.includes(found) && !isShown(found)).map(({ message }) => message),
  ];
}

const unfixed = "What failed before the change may be hidden by this, not fixed.";

function effects(gone: Names, failing: Names, deleted: string[], shown: number): string[] {
  const stopped =
    gone.count > 1
      ? `${grouped(gone.count)} tests no longer run: ${listOf(gone, Math.ceil(shown / 2))}`
      : `${listOf(gone, shown)} no longer runs`;
  const fails = `Without that, ${listOf(failing, shown)} fail${failing.count > 1 ? "" : "s"} on the new code.`;
  if (gone.count === 0) return [fails];
  if (failing.count === 0) return [`${stopped}.`];
  // A file that does not load is reported as one test, under its path.
  if (failing.names.every((name) => deleted.includes(name)))
    return [`${stopped}.`, "What is deleted would fail on the new code."];
  if (!failing.names.every((name) => gone.names.includes(name))) return [`${stopped}.`, fails];
  const share = gone.count === 1 ? "It" : failing.count === gone.count ? "All" : grouped(failing.count);
  return [`${stopped}. ${share} would fail on the new code.`];
}

/** The first few of `count`. */
interface Names {
  names: string[];
  count: number;
}

/** Two checks may run the same tests, so their counts cannot be added. */
function testsIn(findings: Finding[]): Names {
  const lists = findings.flatMap(({ tests }) => tests ?? []);
  const names = [...new Set(lists.flatMap((list) => list.names))];
  const unlisted = Math.max(0, ...lists.map((list) => list.count - new Set(list.names).size));
  return { names, count: names.length + unlisted };
}

function listOf({ names, count }: Names, shown: number): string {
  const quoted = names.slice(0, shown).map((name) => code(fitted(name, nameColumns)));
  const others = count - quoted.length;
  const last = others > 0 ? `${grouped(others)} more` : quoted.pop();
  return [quoted.join(", "), last].filter(Boolean).join(" and ");
}

/** Old and new side by side, under the name of each file. */
export function sideBySide({ lines, count }: Rewrites, shown: number, columns: number): string {
  const listed = lines.slice(0, shown);
  const numberColumns = Math.max(...listed.map(({ line }) => String(line).length));
  const both = columns - numberColumns - 5;
  const longest = (side: "before" | "after") => Math.max(9, ...listed.map((each) => each[side].length));
  const fitsWhole = longest("before") + longest("after") <= both;
  const side = fitsWhole ? both - longest("after") : Math.floor(both / 2);
  const rows = [...new Set(listed.map(({ file }) => file))].flatMap((file) => [
    [`${fitted(file, Math.max(side + numberColumns - 6, 30))}, before`, "now"] as const,
    ...listed
      .filter((each) => each.file === file)
      .sort((a, b) => a.line - b.line)
      .map(({ line, before, after }) => {
        const [old, current] = fitsWhole ? [before, after] : aroundDifference(before, after, side);
        return [`${String(line).padStart(numberColumns)}  ${old}`, current || "(removed)"] as const;
      }),
  ]);
  const width = Math.max(...rows.map(([left]) => left.length));
  const more = count > listed.length ? [`and ${grouped(count - listed.length)} more`] : [];
  return [...rows.map(([left, right]) => `${left.padEnd(width)} │ ${right}`), ...more].join("\n");
}

/** Those that wait for a review. */
export function openCauses(verdict: Verdict): Cause[] {
  return causesOf(verdict).filter(({ severity }) => severity === "review");
}
