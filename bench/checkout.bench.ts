// Assay's own time in `verify`, and for a sparse worktree, on a large repository, beside a fresh `git worktree add`.
import { join } from "node:path";
import { openRepository } from "../src/platform/repository.ts";
import { ensureWorktree } from "../src/platform/worktree.ts";
import { scratchFolder } from "../test/support/scratch.ts";
import { elapsedMs, isolated, median, repeat, report } from "./support/figures.ts";
import { importedRepository, sourceFiles } from "./support/large-repository.ts";
import { ownVerifyMs } from "./support/own-time.ts";

const fileCount = Number(process.argv[2] ?? 50_000);
const rounds = 5;

await isolated(async () => {
  const { root, git, commit } = importedRepository();
  const folder = scratchFolder("worktrees");
  const base = commit(sourceFiles(fileCount));
  const repository = await openRepository(root);
  let head = base;
  const verifyChange = () => {
    head = commit(
      sourceFiles(3).map(([path]) => [path, `// After ${head}`]),
      head,
    );
    return ownVerifyMs(repository, base, head);
  };
  const laySparse = (round: number) => {
    const sparse = { inputs: ["src/part7/**"], base: head };
    const worktree = { repository, root: join(folder, `task${round}`), branch: `wt/bench/${round}`, sparse };
    return elapsedMs(() => ensureWorktree(worktree, head, { populated: false }));
  };

  const freshMs = await elapsedMs(() =>
    git(["worktree", "add", "-q", "--detach", join(folder, "new"), base]),
  );
  const shown = { unit: "ms", beside: [{ name: "git worktree add", value: freshMs }] };
  report({ ...shown, name: `The first verify of ${fileCount} files`, value: await verifyChange() });
  const warmMs = median(await repeat(rounds, verifyChange));
  report({ ...shown, name: "A new tree, warm", value: warmMs, goals: [1000] });
  report({ ...shown, name: "The same tree again", value: await ownVerifyMs(repository, base, head) });
  const sparseMs = median(await repeat(rounds, laySparse));
  report({ ...shown, name: "A task's sparse worktree", value: sparseMs, goals: [500] });
});
