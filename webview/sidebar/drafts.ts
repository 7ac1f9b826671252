import { createContext } from "preact";
import { useContext, useState } from "preact/hooks";
import type { Todo } from "../../src/protocol/run.ts";
import { draftStore } from "../host.ts";

interface Drafts {
  message: { text: string };
  /** `seen` is null for a new Todo. */
  todo: { seen: Todo | null; text: string };
}

type Kept<Name extends keyof Drafts> = Drafts[Name] & { id: string };

const store = draftStore<Record<string, Kept<keyof Drafts> | undefined>>();

export const TakenDrafts = createContext<string[]>([]);

/** Text that the user is writing to one run. Each change gets a new id, and the text goes once the host has taken that id. */
export function useDraft<Name extends keyof Drafts>(name: Name, runId: string) {
  const key = `${name}/${runId}`;
  const [, redraw] = useState({});
  const draft = (store.read()?.[key] ?? null) as Kept<Name> | null;
  const keep = (next: Drafts[Name] | null) => {
    store.write({ ...store.read(), [key]: next ? { ...next, id: crypto.randomUUID() } : undefined });
    redraw({});
  };
  const taken = useContext(TakenDrafts);
  const isTaken = draft !== null && taken.includes(draft.id);
  if (isTaken) keep(null);
  return [isTaken ? null : draft, keep] as const;
}
