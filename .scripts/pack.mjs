// The package's `prepare` script. npm also runs it after every install in a checkout, where it does nothing.
import { existsSync, lstatSync, mkdirSync, realpathSync, unlinkSync } from "node:fs";
import { basename, join } from "node:path";
import { buildIfNeeded, installIfNeeded, npm, root } from "./prepare.mjs";

// npm sets this only when it packs or links the package. The install below must not inherit it.
if (process.env.npm_package_resolved) {
  delete process.env.npm_package_resolved;
  installIfNeeded();
  buildIfNeeded();
  if (isPackingGitClone()) removeLinkToClone();
}

/** npm first runs an install inside its temporary clone, marked by this variable, and then packs the clone. */
function isPackingGitClone() {
  return basename(root).startsWith("git-clone") && !process.env._PACOTE_NO_PREPARE_;
}

/**
 * That install inherits `--global`, and so puts a link to the clone where the package is about to be unpacked.
 * npm would unpack through the link, delete the clone, and report success.
 */
function removeLinkToClone() {
  const target = join(npm("root", "--global").trim(), "assay");
  const isLink = lstatSync(target, { throwIfNoEntry: false })?.isSymbolicLink();
  if (!isLink || !existsSync(target) || realpathSync(target) !== realpathSync(root)) return;
  unlinkSync(target);
  mkdirSync(target);
}
