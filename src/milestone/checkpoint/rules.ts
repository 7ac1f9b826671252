import type { Check, Criterion } from "../../contract/contract.ts";
import { clip, oneLine } from "../../platform/text.ts";
import type { CheckpointFinding } from "../../protocol/checkpoint.ts";
import { isInterfacePath } from "../../verifier/change/paths.ts";
import { findById, suggestId } from "../names.ts";
import type { Packet } from "../packet/packet.ts";
import { type RecordEntry, recordPath } from "../record/record.ts";
import type { Flaw } from "./finding.ts";

export function badPins({ pins }: Packet, record: RecordEntry[]): Flaw[] {
  return pins.flatMap(({ id, version }, index) => {
    const at = ["record_refs", index];
    const entry = findById(record, id);
    if (!entry) {
      const hint = suggestId(id, record, `Add it to ${recordPath}, or drop the pin.`);
      return { kind: "unknown_pin", at, message: `It pins an unknown entry, ${JSON.stringify(id)}. ${hint}` };
    }
    if (entry.version !== version) {
      const message = `The pin on ${id} is stale: it names version ${version}, and the record has version ${entry.version}. Check that the task still fits the entry, then update the pin.`;
      return { kind: "stale_pin", at, message };
    }
    if (entry.status !== "proposed") return [];
    const message = `It pins ${id}, which is only proposed. Set its status to approved in ${recordPath}, or drop the pin.`;
    return { kind: "unapproved_pin", at, message };
  });
}

export function unknownChecks({ criteria }: Packet, known: Check[]): Flaw[] {
  const statedCount = criteria.filter(({ human }) => !human).length;
  return criteria.flatMap(({ checks, preserves, human }, index) =>
    [...checks, ...preserves]
      .filter((id) => !findById(known, id))
      .map((id) => ({
        kind: "unknown_check",
        at: human ? ["human_checks", index - statedCount] : ["acceptance_criteria", index],
        message: `A criterion names an unknown check, ${JSON.stringify(id)}. ${suggestId(id, known, "Declare it under `checks`.")}`,
      })),
  );
}

export function noCheck({ criteria }: Packet, checks: Check[]): Flaw[] {
  if (checks.length > 0) return [];
  if (criteria.some(({ human }) => human)) {
    const message = "It has only human checks, so it will wait for the Owner.";
    return [{ layer: "human", kind: "human_only", at: ["human_checks"], message }];
  }
  const message =
    "It has no check and no human check, so nothing could verify it. Add `checks` or `human_checks`.";
  return [{ kind: "no_check", at: ["checks"], message }];
}

export function unseenInterface({ criteria, creates, read, inputs }: Packet, checks: Check[]): Flaw[] {
  const file = [...creates, ...(read.length > 0 ? read : inputs)].find(isInterfacePath);
  if (!file || checks.some(({ render }) => render) || criteria.some(({ human }) => human)) return [];
  const message = `It works on ${file}, and nothing looks at the result. Add a rendered check, or a human check for how it looks.`;
  return [{ layer: "human", kind: "unseen_ui", at: ["human_checks"], message }];
}

export function unknownCovers({ covers }: Packet, planCriteria: Criterion[] | null): Flaw[] {
  if (!planCriteria) return [];
  const ids = planCriteria.map(({ id }) => id);
  return covers.flatMap((id, index) => {
    if (ids.includes(id)) return [];
    const message = `The plan has no criterion ${JSON.stringify(id)}. It has ${ids.join(", ")}.`;
    return { kind: "unknown_criterion", at: ["covers", index], message };
  });
}

/** The plan's human checks stay with the Owner, and a task that was split no longer covers anything. */
export function uncoveredCriteria(packets: Packet[], planCriteria: Criterion[] | null): CheckpointFinding[] {
  const split = new Set(packets.map(({ parent }) => parent));
  const covered = new Set(packets.flatMap(({ id, covers }) => (split.has(id) ? [] : covers)));
  return (planCriteria ?? [])
    .filter(({ id, human }) => !human && !covered.has(id))
    .map(({ id, text }) => ({
      layer: "code",
      kind: "uncovered_criterion",
      message: `No task covers ${id} of the plan (${clip(oneLine(text), 200)}). Add it to a task's \`covers\`.`,
      task: null,
      file: null,
      line: null,
    }));
}
