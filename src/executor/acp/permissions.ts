import { existsSync, realpathSync } from "node:fs";
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from "node:path";
import type { ToolCallUpdate } from "@agentclientprotocol/sdk";
import * as z from "zod";
import { grantText, subjectsOf } from "../../protocol/grants.ts";

/** The agent's own folders, and what the Owner has granted besides. */
export interface Bounds {
  worktree: string;
  home: string;
  approvals: string[];
}

const named = z.string().optional().catch(undefined);
/** Where the agents put a request's targets. */
const inputSchema = z
  .object({
    path: named,
    filepath: named,
    filePath: named,
    file_path: named,
    directories: z.array(z.string()).optional().catch(undefined),
    url: named,
  })
  .catch({});

/** The files and folders that a tool call names. */
export function targetsOf({ locations, rawInput }: ToolCallUpdate): string[] {
  const { url: _, directories = [], ...files } = inputSchema.parse(rawInput);
  const paths = [...Object.values(files), ...directories, ...(locations ?? []).map(({ path }) => path)];
  return paths.flatMap((path) => path || []);
}

/** The grants that a tool call lacks. */
export function missingGrants(call: ToolCallUpdate, { worktree, home, approvals }: Bounds): string[] {
  const { kind, rawInput } = call;
  const { url } = inputSchema.parse(rawInput);
  const access = kind === "read" || kind === "search" ? "read" : "write";
  const allowed = [worktree, home, ...subjectsOf(approvals, "write"), ...subjectsOf(approvals, access)].map(
    realPath,
  );
  const paths = targetsOf(call)
    .map((path) => realPath(resolve(worktree, path)))
    .filter((path) => !allowed.some((folder) => isWithin(folder, path)))
    .map((path) => (access === "write" ? nearestExisting(path) : path));
  const hosts = url && URL.canParse(url) ? [hostOf(new URL(url))] : [];
  const grants = [
    ...paths.map((path) => grantText({ kind: access, subject: path })),
    ...hosts.map((host) => grantText({ kind: "reach", subject: host })),
  ];
  return [...new Set(grants)].filter((grant) => !approvals.includes(grant));
}

/** A sandbox can open only what exists, so making a file takes its folder. */
function nearestExisting(path: string): string {
  return existsSync(path) || dirname(path) === path ? path : nearestExisting(dirname(path));
}

function hostOf({ hostname, port, protocol }: URL): string {
  return `${hostname}:${port || (protocol === "http:" ? 80 : 443)}`;
}

function isWithin(folder: string, path: string): boolean {
  const route = relative(folder, path);
  return route.split(sep)[0] !== ".." && !isAbsolute(route);
}

/** Follows links as far as the path can be followed, so that the Owner is asked about where it leads. */
function realPath(path: string): string {
  try {
    return realpathSync(path);
  } catch {
    return dirname(path) === path ? path : join(realPath(dirname(path)), basename(path));
  }
}
