import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Repository } from "../platform/repository.ts";
import { withTempFolder } from "../platform/temp-folder.ts";
import { clipMiddle } from "../platform/text.ts";
import { nextStep, type Worded, worded } from "../protocol/next-steps.ts";
import { mirror } from "./checkout/mirror.ts";
import { openCheckout } from "./checkout/prepare.ts";
import { planCheckout } from "./checkout/recipe.ts";
import { layoutReader, writeTracked } from "./checkout/tree.ts";
import type { Workbench } from "./workbench.ts";

/** `paths` are the top untracked paths that were laid in the worktree. They must never be committed. */
type Provision = { ok: true; paths: string[] } | ({ ok: false } & Worded);

/** Fills the worktree's submodules as a checkout's are filled. A sparse one has only some of their folders. */
export async function laySubmodules(
  { root, commonDir }: Repository,
  commit: string,
  worktree: string,
): Promise<void> {
  if (!existsSync(join(root, ".gitmodules"))) return;
  const { submodules } = await layoutReader({ root, gitDir: commonDir })(commit);
  await withTempFolder(async (privateDir) => {
    for (const submodule of submodules.filter(({ prefix }) => existsSync(join(worktree, prefix))))
      await writeTracked({ root: worktree, privateDir }, submodule);
  });
}

/** Proves setup on the base and gives the worktree a private copy of it and of the `copy` files. Safe to repeat after a crash. */
export async function provisionWorktree(
  bench: Workbench,
  base: string,
  worktree: string,
): Promise<Provision> {
  const recipe = await planCheckout(bench, base);
  if (recipe.setup.length + recipe.managers.length + recipe.copied.length === 0)
    return { ok: true, paths: [] };
  const checkout = openCheckout(bench.repository);
  try {
    const slot = await checkout.slot();
    const prepared = await checkout.prepare(bench, recipe);
    if (!prepared.ok) {
      const { command, output } = prepared.failure;
      return {
        ok: false,
        ...worded(
          `\`${command}\` failed on the base. Put that right, or `,
          nextStep("name_setup"),
          `.\n${clipMiddle(output.trim(), 2000)}`,
        ),
      };
    }
    await mirror({ from: slot.root, origin: slot.root, paths: prepared.paths }, worktree, new Map());
    return { ok: true, paths: prepared.paths };
  } finally {
    checkout.close();
  }
}
