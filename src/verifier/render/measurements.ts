import * as z from "zod";
import type { Render } from "../../contract/contract.ts";
import { oneLine } from "../../platform/text.ts";
import type { Fault } from "../reports/report.ts";
import { type RawTest, separator } from "../reports/report.ts";

const starts = ["the app starts"];

export function notStarted(message: string): RawTest[] {
  return [{ path: starts, status: "failed", message, blocks: "" }];
}

/** Each measurement as a test. Names come from the check alone, so that base and candidate have the same ones. */
export function measuredTests(render: Render, visits: Visit[]): RawTest[] {
  const tests = viewsOf(render).flatMap((view, index) => testsOfView(render, view, visits[index]));
  return [{ path: starts, status: "passed" }, ...tests];
}

function testsOfView(render: Render, { page, viewport, required }: View, visit?: Visit): RawTest[] {
  const title = `${page} at ${viewport}`;
  if (!visit?.measured) {
    const message = visit?.problem ?? "It was not visited.";
    return [{ path: [title, "loads"], status: "failed", message, blocks: title + separator }];
  }
  const test = (name: string, faults: Fault[]): RawTest =>
    faults.length === 0
      ? { path: [title, name], status: "passed" }
      : { path: [title, name], status: "failed", message: faults.map(({ text }) => text).join("\n"), faults };
  const { elements, overflow, violations } = visit.measured;
  const local = (text: string) => text.replaceAll(`${new URL(render.url).origin}/`, "/");
  const kept = violations.filter(({ rule }) => !render.ignore.some((text) => rule.includes(text)));
  const errors = visit.errors.map((each) => errorFault(each, local));
  const requests = visit.requests.map(({ what }) => requestFault(local(what)));
  const optional: [Render["skip"][number], RawTest][] = [
    ["console", test("has no console errors", errors)],
    ["requests", test("has no failed requests", requests)],
    ["overflow", test("does not scroll sideways", overflow)],
    ["accessibility", test("has no accessibility violations", violationFaults(kept))],
  ];
  const unmeasured = [{ kind: "absent", text: "It was not measured." }];
  return [
    test("loads", []),
    ...required.map((each, index) => test(requirementName(each), elements[index] ?? unmeasured)),
    ...optional.flatMap(([measurement, result]) => (render.skip.includes(measurement) ? [] : result)),
  ];
}

function requirementName({ selector, text, minSize }: View["required"][number]): string {
  return `shows ${selector}${text === null ? "" : ` with "${text}"`}${minSize ? `, at least ${minSize}` : ""}`;
}

function errorFault({ what, where }: Visit["errors"][number], local: (text: string) => string): Fault {
  const [firstLine = ""] = local(what).split("\n");
  return { kind: steady(firstLine), text: oneLine(local(where ? `${what} (at ${where})` : what)) };
}

function requestFault(what: string): Fault {
  const isOutside = /^\w+ https?:\/\/(?!localhost|127\.|\[::1\])/.test(what);
  const hint = isOutside ? " (in the sandbox, another host is open only if `reach` names it)" : "";
  return { kind: steady(what), text: what + hint };
}

/** Without what differs from one load or build to the next: queries, times, line numbers and hashes. */
function steady(text: string): string {
  return text.replace(/\?\S+/g, "").replace(/:\d+|\b(?=[a-f]*\d)[\da-f]{4,}\b/g, "#");
}

/** Selectors shift with any edit, so a violation is new when its rule has more of them. One of each rule goes first. */
function violationFaults(violations: NonNullable<Visit["measured"]>["violations"]): Fault[] {
  return violations
    .flatMap(({ rule, help, nodes }) =>
      nodes.map(({ selector, detail }, rank) => ({
        rank,
        fault: { kind: rule, text: `${rule} at ${selector}: ${oneLine(detail || help)}` },
      })),
    )
    .sort((a, b) => a.rank - b.rank)
    .map(({ fault }) => fault);
}

/** One page at one viewport. */
interface View {
  page: string;
  viewport: string;
  required: Render["require"];
}

export function viewsOf({ pages, viewports, require }: Render): View[] {
  return pages.flatMap((page) =>
    viewports.map((viewport) => ({
      page,
      viewport,
      required: require.filter((each) => each.pages.includes(page) && each.viewports.includes(viewport)),
    })),
  );
}

const faults = z.array(z.object({ kind: z.string(), text: z.string() }));
const sightings = z.array(z.object({ what: z.string(), where: z.string() }));

const visitSchema = z.object({
  /** Why the page did not load. Then nothing is `measured`. */
  problem: z.string().nullable(),
  errors: sightings,
  requests: sightings,
  /** A PNG in base64. */
  screenshot: z.string().nullable(),
  measured: z
    .object({
      /** In the order of the view's required elements. */
      elements: z.array(faults),
      overflow: faults,
      violations: z.array(
        z.object({
          rule: z.string(),
          help: z.string(),
          nodes: z.array(z.object({ selector: z.string(), detail: z.string() })),
        }),
      ),
    })
    .nullable(),
});
type Visit = z.infer<typeof visitSchema>;

/** What driver/main.cjs says. */
export const answerSchema = z.discriminatedUnion("state", [
  z.object({ state: z.literal("port_taken") }),
  z.object({ state: z.literal("no_browser"), message: z.string() }),
  z.object({ state: z.literal("not_started"), message: z.string(), exitCode: z.number().nullable() }),
  /** In the order of the job's views. */
  z.object({ state: z.literal("measured"), views: z.array(visitSchema) }),
]);
export type Answer = z.infer<typeof answerSchema>;
