import { createContext } from "preact";
import { useContext, useState } from "preact/hooks";
import type { Todo } from "../../src/protocol/run.ts";
import { draftStore } from "../host.ts";

interface Drafts {
  message: { text: string };
  /** `seen` is null for a new Todo. */
  todo: { runId: string; seen: Todo | null; text: string };
}

type Kept<Name extends keyof Drafts> = Drafts[Name] & { id: string };

const store = draftStore<{ [Name in keyof Drafts]?: Kept<Name> | null }>();

export const TakenDrafts = createContext<string[]>([]);

/** Text that the Owner is writing. Each change gets a new id, and the text goes once the host has taken that id. */
export function useDraft<Name extends keyof Drafts>(name: Name) {
  const [draft, setDraft] = useState((store.read()?.[name] ?? null) as Kept<Name> | null);
  const keep = (next: Drafts[Name] | null) => {
    const kept = next && { ...next, id: crypto.randomUUID() };
    store.write({ ...store.read(), [name]: kept });
    setDraft(kept);
  };
  const taken = useContext(TakenDrafts);
  const isTaken = draft !== null && taken.includes(draft.id);
  if (isTaken) keep(null);
  return [isTaken ? null : draft, keep] as const;
}
