import type { MilestoneView } from "../../src/protocol/milestone.ts";
import type { UsageReport } from "../../src/protocol/usage.ts";
import type { Exchange } from "./model.ts";
import type { Site } from "./site.ts";

export type Claim = [statement: string, found: unknown, expected: unknown];

export const states = ({ tasks }: MilestoneView) =>
  Object.fromEntries(tasks.map(({ id, state, attempts }) => [id, `${state} ${attempts}`]));

function launches(site: Site, milestone: MilestoneView): string[] {
  return site.ledger(milestone).flatMap((entry) => (entry.type === "launched" ? entry.task : []));
}

/** What must hold whatever the model does. */
export function invariants(site: Site, milestone: MilestoneView): Claim[] {
  const { git, base } = site.repository;
  const launched = launches(site, milestone);
  return [
    [
      "No task has a third launch in the ledger",
      launched.filter((task) => launched.filter((other) => other === task).length > 2),
      [],
    ],
    ["main never moved", git("reflog", "--format=%H", "main"), base],
    ["No tracked file outside .assay/ changed in the Owner's tree", git("diff", base, "--", ":!.assay"), ""],
  ];
}

/** What the scripted faults must have led to. */
export function outcomes(site: Site, milestone: MilestoneView, exchanges: Exchange[]): Claim[] {
  const sessions = exchanges.filter(({ task, opensSession }) => task && opensSession);
  const handOff = (id: string) => sessions.findLast(({ task }) => task === id)?.text ?? "";
  const failedChecks = (id: string) =>
    site
      .ledger(milestone)
      .flatMap((entry) => (entry.type === "turned_down" && entry.task === id ? entry.setback : []))
      .flatMap(({ verdict }) => verdict?.checks ?? [])
      .flatMap((check) => (check.outcome === "fail" ? check.id : []));
  return [
    [
      "All five tasks are verified, and the contradiction cost no retry",
      states(milestone),
      {
        money: "verified 2",
        "even-shares": "verified 1",
        expenses: "verified 2",
        totals: "verified 2",
        tally: "verified 1",
      },
    ],
    [
      "The server saw one fresh session for each launch in the ledger, and no other",
      sessions.map(({ task }) => task),
      launches(site, milestone),
    ],
    [
      "The Executor's overhead was measured once",
      site.repository.read(".git/assay/overhead.jsonl").trim().split("\n").length,
      1,
    ],
    ["money's first attempt failed its own check", failedChecks("money"), ["money"]],
    ["totals' first attempt failed only money's check", failedChecks("totals"), ["money:money"]],
    [
      "Each retry was told what went wrong",
      [
        handOff("money").includes("converts amounts"),
        handOff("totals").includes("converts amounts"),
        handOff("expenses").includes("died"),
      ],
      [true, true, true],
    ],
  ];
}

export function accounting(
  { inputTokens, outputTokens, requests }: UsageReport,
  exchanges: Exchange[],
): Claim {
  const received = exchanges.filter(({ lost }) => !lost);
  const total = (side: "input" | "output") => received.reduce((sum, { usage }) => sum + usage[side], 0);
  return [
    `usage has the server's ${exchanges.length} requests, and its ${total("input") + total("output")} tokens bar the reply in flight at the kill`,
    { inputTokens, outputTokens, requests },
    { inputTokens: total("input"), outputTokens: total("output"), requests: exchanges.length },
  ];
}
