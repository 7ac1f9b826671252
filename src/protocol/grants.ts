import type { Need } from "./verdict.ts";

type GrantKind =
  // What a contract or an agent asks of the Owner's machine: a file, a variable, an address or a path.
  | "copy"
  | "env"
  | "reach"
  | "read"
  | "write"
  // One exact command.
  | "run"
  // A task's packet, to be launched, and its change, to land. Each is named by a digest.
  | "judged"
  | "accepted";

/** Something that has been allowed, or that the Owner is asked to allow. */
export interface Grant {
  kind: GrantKind;
  subject: string;
}

/** As a grant is stored and shown, such as `env DATABASE_URL`. Equal grants have equal text. */
export function grantText({ kind, subject }: Grant | Need): string {
  return `${kind} ${subject}`;
}

/** What the stored grants of one kind allow. A run keeps the ids of findings in the same list. */
export function subjectsOf(texts: string[], kind: GrantKind): string[] {
  return texts.flatMap((text) => (text.startsWith(`${kind} `) ? text.slice(kind.length + 1) : []));
}

const needWords: Record<Need["kind"], string> = {
  copy: "the ignored",
  env: "the variable",
  reach: "the address",
  read: "the hidden path",
  build: "the built",
};

export function needsText(needs: Need[]): string {
  return needs.map(({ kind, subject }) => `${needWords[kind]} ${subject}`).join(", ");
}

/** The sentence that says what to put in the config. */
export function needsRemedy(needs: Need[]): string {
  const settings = [...new Set(needs.map(({ kind }) => kind))].map((kind) => {
    const subjects = needs.flatMap((need) => (need.kind === kind ? need.subject : []));
    const items = subjects.map((item) => (/^[\w.~/][\w./:-]*$/.test(item) ? item : JSON.stringify(item)));
    return kind === "build"
      ? "the command that makes it, under `build`,"
      : `\`${kind}: [${items.join(", ")}]\``;
  });
  return `Add ${settings.join(" and ")} to .assay/config.yaml on the base branch.`;
}
