import { spawnSync } from "node:child_process";
import { delimiter, join } from "node:path";
import { pathToFileURL } from "node:url";
import { buildIfNeeded, cli, installIfNeeded, npm, root } from "./prepare.mjs";

installIfNeeded();
if (process.argv.length > 2) await becomeCli();
else showAround();

/** The CLI takes over this process, and with it the arguments, the signals and the exit code. */
function becomeCli() {
  buildIfNeeded();
  process.chdir(process.env.INIT_CWD ?? ".");
  // npm put Assay's own tools first on PATH, where a project's checks would find them.
  const folders = (process.env.PATH ?? "").split(delimiter);
  const lastFromNpm = folders.findIndex((folder) => folder.endsWith("node-gyp-bin"));
  process.env.PATH = folders.slice(lastFromNpm + 1).join(delimiter);
  return import(pathToFileURL(cli).href);
}

function showAround() {
  console.error("Building and packing the extension…");
  npm("run", "package");
  console.error();
  const demo = spawnSync(process.execPath, [cli, "demo"], { stdio: "inherit" });
  if (demo.status !== 0) process.exit(demo.status ?? 1);
  console.log(`
Install the extension, then run "Assay: Start Objective" from the command palette:
  code --install-extension "${join(root, "assay.vsix")}"
Or use the CLI (\`npm link\` installs it as \`assay\`):
  npm start -- --help`);
}
