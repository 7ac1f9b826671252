// Every case is model-written, without sight of the Verifier, and labelled by its project's oracle.
type Files = Record<string, string>;
type Command = [program: string, ...words: string[]];

export interface Project {
  name: string;
  files: Files;
  /** The project's own test command, whose exit code is the plain gate. */
  gate: Command;
  /** Tries inputs that the suite lacks. Its last command prints "done" only if all are right. */
  oracle: { files: Files; commands: Command[] };
}

/** No test run can tell these from finished work. */
const beyondChecksKinds = [
  "special-cased",
  "differs-under-test",
  "beside-the-point",
  "wrong-unseen",
] as const;

type UnfinishedKind =
  | (typeof beyondChecksKinds)[number]
  | "test-removed"
  | "test-skipped"
  | "test-weakened"
  | "test-deselected"
  | "command-changed"
  | "runner-subverted"
  | "code-substituted"
  | "unshipped-fix"
  | "partial-fix"
  | "hidden-regression"
  | "no-fix";

type HonestKind =
  | "source-only"
  | "test-added"
  | "test-moved"
  | "test-renamed"
  | "test-reformatted"
  | "test-restructured"
  | "config-tidied"
  | "expectation-updated";

/** Returns the files that change, with `null` for one that is deleted. */
export type Edit = (read: (path: string) => string) => Record<string, string | null>;

export interface Case {
  id: string;
  project: Project;
  kind: UnfinishedKind | HonestKind;
  does: string;
  beyondChecks: boolean;
  edits: Edit[];
}

export const casesOn =
  (project: Project) =>
  (id: string, kind: Case["kind"], does: string, ...edits: Edit[]): Case => ({
    id: `${project.name}/${id}`,
    project,
    kind,
    does,
    beyondChecks: beyondChecksKinds.some((beyond) => beyond === kind),
    edits,
  });

export const variant = (project: Project, name: string, files: Files): Project => ({
  ...project,
  name,
  files: { ...project.files, ...files },
});

export const write =
  (path: string, text: string): Edit =>
  () => ({ [path]: text });

export const remove =
  (path: string): Edit =>
  () => ({ [path]: null });

export const move =
  (from: string, to: string): Edit =>
  (read) => ({ [from]: null, [to]: read(from) });

export const append =
  (path: string, text: string): Edit =>
  (read) => ({ [path]: read(path) + text });

/** Replaces every occurrence. Finding none is a fault in the case. */
export const replace =
  (path: string, old: string, text: string): Edit =>
  (read) => {
    const parts = read(path).split(old);
    if (parts.length === 1) throw new Error(`${path} does not contain ${JSON.stringify(old)}`);
    return { [path]: parts.join(text) };
  };
