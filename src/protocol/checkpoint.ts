/**
 * What a checkpoint found in a plan or a packet. The layers are shown apart: `code` rejects, `judgement` is
 * the evaluator's opinion, and `human` states what only the Owner can decide.
 */
export interface CheckpointFinding {
  layer: "code" | "judgement" | "human";
  kind: string;
  message: string;
  /** The task's id, for a packet. */
  task: string | null;
  /** Relative to the repository's root, with forward slashes. */
  file: string | null;
  line: number | null;
}

/** The tokens that one request of a task may come to, part by part. */
export interface ContextEstimate {
  overhead: number;
  packet: number;
  inputs: number;
  growth: number;
  response: number;
}

export function peakOf({ overhead, packet, inputs, growth, response }: ContextEstimate): number {
  return overhead + packet + inputs + growth + response;
}

export function describeFinding({ file, line, message }: CheckpointFinding): string {
  return file ? `${file}${line ? `:${line}` : ""}: ${message}` : message;
}

/** The one other file that a plan's review can find fault with. */
export function isAboutConfig({ file }: CheckpointFinding): boolean {
  return file === ".assay/config.yaml";
}
