import {
  closeSync,
  constants,
  existsSync,
  fstatSync,
  mkdirSync,
  openSync,
  readFileSync,
  readlinkSync,
} from "node:fs";
import { basename, dirname, join } from "node:path";
import { replaceFile } from "../../platform/files.ts";
import { ToolError } from "../workspace.ts";

// The file tools work outside the sandbox, and a background command can put a link into a path after `locate` has
// found it free of links. These functions take such a path, and follow no link that has appeared in it since.

const { O_RDONLY, O_DIRECTORY, O_NOFOLLOW, O_NONBLOCK } = constants;
const moved = () => new ToolError("The path changed while it was in use. Try again.");

export function readLocated(file: string): Buffer {
  return inHeldFolder(file, (held) =>
    withOpened(held, O_RDONLY | O_NOFOLLOW | O_NONBLOCK, (opened) => {
      if (!fstatSync(opened).isFile()) throw moved();
      return readFileSync(opened);
    }),
  );
}

/** Makes its folders too. */
export function replaceLocated(file: string, text: string): void {
  makeLocated(dirname(file));
  inHeldFolder(file, (held) => replaceFile(held, text));
}

function makeLocated(folder: string): void {
  if (existsSync(folder)) return;
  makeLocated(dirname(folder));
  inHeldFolder(folder, (held) => mkdirSync(held));
}

/** Gives `use` a path through the open folder, which no renaming can lead elsewhere. Only Linux has such paths. */
function inHeldFolder<T>(path: string, use: (held: string) => T): T {
  if (!existsSync("/proc/self/fd")) return use(path);
  return withOpened(dirname(path), O_RDONLY | O_DIRECTORY, (opened) => {
    const folder = `/proc/self/fd/${opened}`;
    if (readlinkSync(folder) !== dirname(path)) throw moved();
    try {
      return use(join(folder, basename(path)));
    } catch (error) {
      if (error instanceof Error) error.message = error.message.replaceAll(folder, () => dirname(path));
      throw error;
    }
  });
}

function withOpened<T>(path: string, flags: number, use: (opened: number) => T): T {
  const opened = openSync(path, flags);
  try {
    return use(opened);
  } finally {
    closeSync(opened);
  }
}
