// The code layer of CP2 on 200 packets in a large repository, beside parsing their YAML alone.
import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { loadavg, tmpdir } from "node:os";
import { join } from "node:path";
import { parse, stringify } from "yaml";
import { loadBacklog, readSources } from "../src/milestone/backlog.ts";
import { checkBacklog } from "../src/milestone/checkpoint/check.ts";
import { openRepository } from "../src/platform/repository.ts";
import { hostShell } from "../src/platform/shell.ts";

const fileCount = 50_000;
const packetCount = 200;
const folder = mkdtempSync(join(tmpdir(), "assay-bench-"));
const root = join(folder, "project");
const git = (args: string[], input = "") =>
  execFileSync("git", args, { cwd: root, input, encoding: "utf8" }).trim();

function commit(branch: string, files: [path: string, text: string][], parent?: string): string {
  const data = (text: string) => `data ${text.length}\n${text}\n`;
  const head = `commit refs/heads/${branch}\ncommitter Bench <bench@example.com> 0 +0000\n${data("Change")}`;
  const changes = files.map(([path, text]) => `M 644 inline ${path}\n${data(text)}`);
  git(["fast-import", "--quiet"], head + (parent ? `from ${parent}\n` : "") + changes.join(""));
  return git(["rev-parse", branch]);
}

/** One chain of tasks, each with its own 50 inputs. */
function packets(verifiedBy: object): [string, string][] {
  return Array.from({ length: packetCount }, (_, index) => [
    `.assay/tasks/t${index}.yaml`,
    stringify({
      task_id: `t${index}`,
      objective: `Do part ${index}.`,
      acceptance_criteria: ["It works"],
      depends_on: index > 0 ? [`t${index - 1}`] : [],
      inputs: [`src/part${index}/**`, `made/${Math.max(0, index - 1)}.js`],
      creates: [`made/${index}.js`],
      ...verifiedBy,
    }),
  ]);
}

async function timed(label: string, work: () => unknown): Promise<void> {
  const startedAt = performance.now();
  const cpuBefore = process.cpuUsage();
  await work();
  const { user, system } = process.cpuUsage(cpuBefore);
  const cpuMs = Math.round((user + system) / 1000);
  console.log(`${label}: ${Math.round(performance.now() - startedAt)} ms (${cpuMs} ms of CPU in Node)`);
}

async function main(): Promise<void> {
  process.env.ASSAY_HOME = join(folder, "home");
  mkdirSync(root);
  git(["init", "-q", "-b", "main"]);
  const base = commit(
    "main",
    Array.from({ length: fileCount }, (_, index) => [
      `src/part${index % 1000}/file${index}.js`,
      `// ${index}`,
    ]),
  );
  const repository = await openRepository(root);
  const check = async (commit: string) => {
    const backlog = loadBacklog(await readSources(repository, commit));
    const tasks = backlog.packets.map(({ id }) => id);
    const { findings } = await checkBacklog(
      { repository, shell: hostShell, signal: new AbortController().signal, onProgress() {} },
      { commit, backlog, tasks, planCriteria: null, overheadTokens: 1400, contextCeiling: 64_000 },
    );
    const defect = findings.find(({ layer }) => layer === "code");
    if (defect || tasks.length !== packetCount)
      throw new Error(`The packets were refused: ${defect?.message}`);
  };

  const human = packets({ human_checks: ["It reads well"] });
  const withoutCommands = commit("human", human, base);
  const withCommands = commit("checked", packets({ checks: { own: "exit 0" } }), base);
  console.log(`${packetCount} packets, ${fileCount} files, load ${loadavg()[0]}`);
  await timed("every rule, with no command to try", () => check(withoutCommands));
  await timed("parsing the YAML alone", () => human.map(([, text]) => parse(text)));
  await timed("with a checkout and a command for each packet", () => check(withCommands));
}

main().finally(() => rmSync(folder, { recursive: true, force: true }));
