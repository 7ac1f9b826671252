import { execFileSync } from "node:child_process";
import { scratchFolder } from "../../test/support/scratch.ts";

export type Files = [path: string, text: string][];

/** `count` small files, 50 to a folder `src/partN` when there are 50,000. */
export function sourceFiles(count: number, folders = 1000): Files {
  return Array.from({ length: count }, (_, n) => [`src/part${n % folders}/file${n}.js`, `// ${n}`]);
}

/** A repository whose commits are made without a working tree, which is far quicker. */
export function importedRepository() {
  const root = scratchFolder("project");
  const git = (args: string[], input = "") =>
    execFileSync("git", args, { cwd: root, input, encoding: "utf8" }).trim();
  git(["init", "-q", "-b", "main"]);
  function commit(files: Files, parent?: string, branch = "main"): string {
    const data = (text: string) => `data ${Buffer.byteLength(text)}\n${text}\n`;
    const head = `commit refs/heads/${branch}\ncommitter Bench <bench@example.com> 0 +0000\n${data("Change")}`;
    const changes = files.map(([path, text]) => `M 644 inline ${path}\n${data(text)}`);
    git(["fast-import", "--quiet"], head + (parent ? `from ${parent}\n` : "") + changes.join(""));
    return git(["rev-parse", branch]);
  }
  return { root, git, commit };
}
