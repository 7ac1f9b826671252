// These install the last commit, and npm fetches every build tool for each, so `.ci/run` leaves them out.
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { scratchFolder, writeFiles } from "../support/scratch.ts";
import { expectMainJob, installGlobally, installTest, runIn } from "./main-job.ts";

const url = `git+${pathToFileURL(process.cwd())}`;

installTest("a global install from a git URL does the main job", async () => {
  await expectMainJob(await installGlobally(url));
});

installTest("a project's install from a git URL does the main job", async () => {
  const project = scratchFolder();
  writeFiles(project, { "package.json": "{}" });
  await runIn(project, "npm", "install", "--save-dev", "--no-audit", url);

  const modules = join(project, "node_modules");
  await expectMainJob({ command: [join(modules, ".bin", "assay")], folder: join(modules, "assay") });
});
