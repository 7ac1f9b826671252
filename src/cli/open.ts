import { resolve } from "node:path";
import type { Host } from "../assay.ts";
import type { Lane, Project } from "../protocol/engine.ts";
import type { Flags } from "./flags.ts";
import { remark } from "./output.ts";

export const cliHost: Host = {
  onWarning: (message) => remark([{ text: `Warning: ${message}`, tone: "attention" }]),
};

/** A path as typed. Like git, `-C` moves where relative paths start. */
export function typedPath({ C: folder = "." }: Flags, path: string): string {
  return resolve(folder, path);
}

export async function projectAt(folder: string): Promise<Project> {
  const { openProject } = await import("../assay.ts");
  return openProject(folder, cliHost);
}

export function chosenProject(flags: Flags): Promise<Project> {
  return projectAt(typedPath(flags, "."));
}

export async function chosenLane(flags: Flags): Promise<Lane> {
  return (await chosenProject(flags)).lane(flags.lane);
}
