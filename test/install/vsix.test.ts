import { join, resolve } from "node:path";
import { scratchFolder } from "../support/scratch.ts";
import { expectMainJob, installTest, runIn } from "./main-job.ts";

installTest("the CLI inside the .vsix does the main job", async () => {
  const unpacked = scratchFolder();
  await runIn(".", "npm", "run", "package");
  await runIn(unpacked, "python3", "-m", "zipfile", "--extract", resolve("assay.vsix"), ".");

  const folder = join(unpacked, "extension");
  await expectMainJob({ command: [process.execPath, join(folder, "dist", "cli.js")], folder });
});
