import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import type { Run } from "../../src/objective/machine/state.ts";
import { openJournal } from "../../src/objective/store/journal.ts";
import { unlessMissing } from "../../src/platform/files.ts";
import { budgetedTokens } from "../../src/protocol/usage.ts";
import { agree, type ChatRequest, call, modelServer, say, todos, write } from "./model-server.ts";
import { testRepository } from "./repository.ts";
import { assayHome, scratchFolder } from "./scratch.ts";

/** What the run is doing, as far as another process can tell. */
export const phases = ["start-up", "worktree", "setup", "turn", "commit", "checks", "evaluation", "answer"];

const project = {
  ".gitignore": "deps/\n",
  ".assay/config.yaml": "setup: [sh setup.sh]\nchecks:\n  fixed: sh check.sh\n",
  "setup.sh": "mkdir -p deps; echo a > deps/a; sleep 0.1; echo b > deps/b\n",
  "check.sh": "test -f deps/b && sleep 0.1 && grep -q fixed state.txt\n",
  "state.txt": "broken\n",
  "notes.txt": "committed\n",
};

/** Each step is done once the conversation shows its `proof`. The `sleep` leaves the process group. */
const steps = [
  { proof: "Do the work", reply: todos("in_progress") },
  { proof: "bytes to one.txt", reply: write("one.txt", "one\n"), file: ["one.txt", "one"] },
  {
    proof: "made 2",
    reply: call("shell", {
      command: "setsid sleep 300 & sleep 0.1; cat deps/b > two.txt && echo made $((1+1))",
    }),
    file: ["two.txt", "b"],
  },
  { proof: "bytes to state.txt", reply: write("state.txt", "fixed\n"), file: ["state.txt", "fixed"] },
  { proof: "(completed) Do the work", reply: todos("completed") },
];
const tokensPerReply = 110;

/**
 * A small project, and a model that decides from the conversation, so that a run can be ended at any moment.
 * `faults` lists what has been lost or left behind. It reads /proc, so it needs Linux.
 */
export async function crashSite({ root = scratchFolder(), home = scratchFolder("home") } = {}) {
  assayHome({}, home);
  const repository = testRepository(project, root);
  repository.write({ "notes.txt": "staged\n" });
  repository.git("add", "notes.txt");
  repository.write({ "notes.txt": "unsaved\n", "draft.txt": "untracked\n" });
  const temp = scratchFolder("temp");
  const journalFile = join(root, ".git/assay/lanes/main/journal.jsonl");
  const journal = openJournal(journalFile);
  const proven = new Set<string>();
  const faults: string[] = [];
  let closingAt = -1;

  const hooks = { onRequest: async (_request: ChatRequest): Promise<void> => {} };
  const agent = async (request: ChatRequest) => {
    await hooks.onRequest(request);
    for (const { proof } of steps) {
      if (request.text.includes(proof)) proven.add(proof);
      else if (proven.has(proof)) faults.push(`The conversation forgot "${proof}"`);
    }
    if (!request.mayCall) return say("It is fixed.");
    const next = steps.find(({ proof }) => !request.text.includes(proof));
    if (!next) closingAt = read()?.operations ?? -1;
    return next?.reply ?? say("Finished.");
  };
  const judge = async (request: ChatRequest) => {
    await hooks.onRequest(request);
    return agree(request);
  };
  const model = await modelServer({ agent: [agent], judge: [judge] });
  let last: { size?: number; run: Run | null } = { run: null };
  /** A kill polls this, so the journal is parsed only when it has grown. */
  function read(): Run | null {
    const size = statSync(journalFile, { throwIfNoEntry: false })?.size;
    if (size !== last.size) last = { size, run: journal.replay().run };
    return last.run;
  }

  const ownerState = () =>
    [
      repository.git("--no-optional-locks", "status", "--porcelain", "--ignored", "--branch"),
      repository.git("rev-parse", "HEAD"),
      repository.read(".git/index"),
      repository.read("notes.txt"),
    ].join("\n");
  const ownerAtStart = ownerState();
  let before: Run | null = null;

  function assay(...words: string[]) {
    return execa(process.execPath, [process.env.ASSAY_TEST_CLI ?? "", ...words, "--json"], {
      cwd: root,
      env: { ASSAY_HOME: home, TMPDIR: temp },
      stdin: "ignore",
      detached: true,
      reject: false,
      timeout: 110_000,
    });
  }

  /** Every process that descends from this site's CLI has its temp folder or home in its environment. */
  const processes = () =>
    readdirSync("/proc").filter((pid) => {
      try {
        const environment = readFileSync(`/proc/${pid}/environ`, "utf8");
        return environment.includes(temp) || environment.includes(home);
      } catch {
        return false;
      }
    });

  function losses(run: Run | null): string[] {
    if (!run) return before ? ["The run is gone"] : [];
    const tokens = ({ spending: { usage } }: Run) =>
      budgetedTokens(usage.byRole.executor) + budgetedTokens(usage.byRole.evaluator);
    const lostFiles = steps.filter(
      ({ proof, file }) =>
        file &&
        proven.has(proof) &&
        unlessMissing(() => readFileSync(join(run.worktree.path, file[0]), "utf8")) !== `${file[1]}\n`,
    );
    const sent = model.requests.agent.length + model.requests.judge.length;
    return [
      ...lostFiles.map(({ file }) => `${file?.[0]} is lost`),
      before && before.id !== run.id && "The run was replaced",
      before && tokens(run) < tokens(before) && "Counted tokens are lost",
      before?.todos.items[0]?.status === "completed" &&
        run.todos.items[0]?.status !== "completed" &&
        "A Todo reopened",
      proven.has(steps[0].proof) && run.todos.items.length === 0 && "The Todo is lost",
      sent > run.spending.usage.requests && "A request was sent and not recorded",
    ].filter((fault) => typeof fault === "string");
  }

  return {
    repository,
    home,
    model,
    hooks,
    journalFile,
    read,
    assay,
    processes,
    /** `resume`, or `run` while nothing is in the journal. */
    pursue: (verb = read() ? "resume" : "run") =>
      verb === "resume"
        ? assay("resume")
        : assay(
            ...["run", "Fix the state", "--model", "openai-compatible/scripted"],
            ...["--base-url", model.baseUrl, "--sandbox", "off"],
          ),

    /** The phase of the process that started after the journal's `operations`-th operation. */
    phase(operations: number): string {
      const run = read();
      if (!run || run.operations === operations) return "start-up";
      switch (run.operation?.kind ?? run.phase) {
        case "prepare": {
          const index = join(root, ".git/worktrees", run.id, "index");
          return run.worktree.setupPaths === null && existsSync(index) ? "setup" : "worktree";
        }
        case "work":
          return closingAt === run.operations ? "commit" : "turn";
        case "check":
          return "checks";
        case "answer":
          return "answer";
        default:
          return "evaluation";
      }
    },

    /** What must hold whenever no driver lives. */
    faults(): string[] {
      const run = read();
      faults.push(...losses(run));
      before = run;
      if (ownerState() !== ownerAtStart) faults.push("The Owner's tree changed");
      try {
        repository.git("worktree", "list");
        repository.git("log", "--all", "--oneline");
      } catch (error) {
        faults.push(`The Owner's git is broken: ${error}`);
      }
      return faults.splice(0);
    },

    /** What must also hold at the end. Each kill may cost the one reply that was on its way. */
    faultsAtEnd(kills: number): string[] {
      const run = read();
      if (run?.status !== "complete") return [`The run is ${run?.status}: ${run?.reason?.message}`];
      const { executor, evaluator } = run.spending.usage.byRole;
      const uncounted =
        model.served.input + model.served.output - budgetedTokens(executor) - budgetedTokens(evaluator);
      const locks = [join(root, ".git"), home].flatMap((folder) =>
        readdirSync(folder, { recursive: true, encoding: "utf8" })
          .filter((path) => path.endsWith(".lock"))
          .filter((path) => statSync(join(folder, path)).isFile()),
      );
      const change = repository.git("diff", "--name-only", run.base, `assay/run/${run.id}`);
      return [
        ...this.faults(),
        change !== "one.txt\nstate.txt\ntwo.txt" && `The branch changes ${JSON.stringify(change)}`,
        uncounted > kills * tokensPerReply && `${uncounted} tokens were not counted`,
        ...locks.map((path) => `Stale lock: ${path}`),
        ...readdirSync(temp).map((name) => `Left in the temp folder: ${name}`),
        ...processes().map((pid) => `Process ${pid} lives on`),
      ].filter((fault) => typeof fault === "string");
    },
  };
}

export type CrashSite = Awaited<ReturnType<typeof crashSite>>;

export interface Kill {
  phase: string;
  /** How long after the phase, or a later one, is first seen. */
  afterMs: number;
  /** The CLI with its git children, or the CLI alone. */
  group: boolean;
}

/** Pursues the run and kills it. Returns the phase that it died in, or null if it ended first. */
export async function pursueAndKill(
  site: CrashSite,
  { phase, afterMs, group }: Kill,
): Promise<string | null> {
  const operations = site.read()?.operations ?? 0;
  const child = site.pursue();
  let dueAt = Number.POSITIVE_INFINITY;
  const watcher = setInterval(() => {
    if (phases.indexOf(site.phase(operations)) >= phases.indexOf(phase))
      dueAt = Math.min(dueAt, Date.now() + afterMs);
    if (Date.now() < dueAt || !child.pid || child.exitCode !== null) return;
    clearInterval(watcher);
    process.kill(group ? -child.pid : child.pid, "SIGKILL");
  }, 4);
  const { signal, exitCode, stderr } = await child;
  clearInterval(watcher);
  if (signal === "SIGKILL") return site.phase(operations);
  if (exitCode === 0) return null;
  throw new Error(`The CLI ended with ${exitCode ?? signal}: ${stderr.slice(-600)}`);
}
