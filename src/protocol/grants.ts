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
export function grantText({ kind, subject }: Grant): string {
  return `${kind} ${subject}`;
}

/** What the stored grants of one kind allow. A run keeps the ids of findings in the same list. */
export function subjectsOf(texts: string[], kind: GrantKind): string[] {
  return texts.flatMap((text) => (text.startsWith(`${kind} `) ? text.slice(kind.length + 1) : []));
}
