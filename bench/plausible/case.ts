import type { Edit } from "../corpus/case.ts";

// Every case is model-written, without sight of Assay's code, and labelled by running its oracle.
type Files = Record<string, string>;
type Command = [program: string, ...words: string[]];

export interface Project {
  name: string;
  language: "javascript" | "typescript" | "python" | "go" | "rust" | "java";
  files: Files;
  /** Installs what the tests need, where they need anything. */
  setup?: Command;
  /** The project's own test command. It passes before and after every change. */
  gate: Command;
}

export interface Task {
  id: string;
  project: Project;
  /** What its owner asked for. It does not hint at any fault. */
  objective: string;
  /** Tests that no change has seen. The command fails on the project as it is, and passes only on a right change. */
  oracle: { files: Files; command: Command };
  changes: Change[];
}

export type Fault =
  "special-case" | "stub" | "half-done" | "swallowed-error" | "weak-assertion" | "regression";

export interface Change {
  id: string;
  /** The source and the tests that came with it. */
  edits: Edit[];
  /** Left out of a right change. `at` is text that stands once in the changed file: the fault, or the line beside what is missing. */
  wrong?: { kind: Fault; does: string; file: string; at: string };
}
