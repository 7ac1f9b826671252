import { Command, CommanderError } from "commander";
import { description, version } from "../../package.json";
import { AssayError } from "../protocol/errors.ts";
import { demo, doctor, gc, init } from "./commands/maintenance.ts";
import * as milestone from "./commands/milestone.ts";
import { plan } from "./commands/plan.ts";
import { history, log, status, usage } from "./commands/read.ts";
import { fork, remember, resume, rewind, run, steer } from "./commands/run.ts";
import { apply, diff, publish } from "./commands/ship.ts";
import { ask } from "./commands/talk.ts";
import { installHook, mcp, removeHook, runHook, verify } from "./commands/verify.ts";
import {
  addAnswerFlags,
  addContractFlags,
  addEvidenceFlags,
  addGlobalFlags,
  addLimitFlags,
  addPublishFlags,
  addVerifyFlags,
  allowRequestsFlag,
  approveCommandsFlag,
  collect,
  commandFirst,
  type Flags,
  messageFlag,
  positiveInteger,
  runFlag,
  turnNumber,
} from "./flags.ts";
import { exitCodes, type Result } from "./result.ts";

/** Makes a command's action from a function of its flags and of its words, joined and apart. */
type Act = (
  perform: (flags: Flags, text: string, words: string[]) => Promise<Result>,
) => (this: Command) => void;

/** A list or a sentence that starts with a dash. No flag has a space in its name. */
const dashedText = /^(-|--[^=\s]*)\s/;

/** Every command and flag. `--help` and the manual's reference are both made from this. */
export function defineProgram(program: Command, act: Act): void {
  addGlobalFlags(program);
  for (const add of [
    addWorkCommands,
    addMilestoneCommands,
    addReadCommands,
    addSteeringCommands,
    addSetupCommands,
    addHookCommands,
  ])
    add(program, act);
}

/** Parses a command line and performs it. */
export function runProgram(words: string[]): Promise<Result> {
  return new Promise((resolve, reject) => {
    let help = "";
    const program = new Command("assay")
      .description(description)
      .version(version)
      .configureHelp({ showGlobalOptions: true })
      .configureOutput({ writeOut: (text) => (help += text), outputError() {} })
      .exitOverride();
    const act: Act = (perform) =>
      function () {
        resolve(perform(this.optsWithGlobals(), this.args.join(" "), this.args));
      };
    defineProgram(program, act);
    try {
      // The space keeps the parser from taking text for a flag, and the engine trims it.
      const guarded = words.map((word) => (dashedText.test(word) ? ` ${word}` : word));
      program.parse(commandFirst(program, guarded), { from: "user" });
    } catch (error) {
      if (!(error instanceof CommanderError)) throw error;
      if (error.exitCode !== 0) reject(usageError(error, program));
      else
        resolve({ exitCode: exitCodes.ok, document: { version: 1, text: help.trimEnd() }, verbatim: help });
    }
  });
}

function addWorkCommands(program: Command, act: Act): void {
  program.commandsGroup("Work:");
  const start = program.command("run [objective...]").description("start a run and stay until it stops");
  addAnswerFlags(addEvidenceFlags(addLimitFlags(addContractFlags(start))))
    .option(
      "--input <glob>",
      "files that the work needs; the worktree holds only these and AGENTS.md (repeatable)",
      collect,
    )
    .addOption(allowRequestsFlag())
    .addOption(approveCommandsFlag())
    .option("--replace", "replace an unfinished run")
    .action(act(run));
  const carryOn = program
    .command("resume")
    .description("carry on with the run, under its own flags unless given others");
  addEvidenceFlags(addLimitFlags(carryOn))
    .addOption(allowRequestsFlag())
    .addOption(approveCommandsFlag())
    .action(act(resume));
  addApplyFlags(
    program.command("apply"),
    "a run that is not complete, or began on another branch or worktree",
  )
    .description("bring the run's change into the working tree")
    .addOption(runFlag())
    .action(act(apply));
  addPublishFlags(program.command("publish"))
    .description("push the run's change as one commit, and open or update its pull request")
    .addOption(messageFlag())
    .option("--alone", "leave out your own unpublished work that the run began on, and open a draft")
    .addOption(runFlag())
    .action(act(publish));
  addVerifyFlags(program.command("verify").description("check anyone's work; needs no model"))
    .option("--markdown", "print the receipt as Markdown, unless --json is given")
    .option(
      "--annotations <file>",
      "write a GitHub Actions workflow command for each loose line to this file",
    )
    .option("--details", "print the receipt in full, with logs, diffs, tests and gaps")
    .action(act(verify));
  addLimitFlags(program.command("plan [text...]").description("have the Planner draft a plan for an idea"))
    .option("--review <file>", "check anyone's plan instead of drafting one; needs no model")
    .option("--rework <file>", "draft a new plan from this one, with the text as feedback")
    .option("--plannotator", "with --review: decide on the plan in Plannotator")
    .option("--discard <file>", "decide against a plan")
    .addOption(allowRequestsFlag())
    .action(act(plan));
  program.command("demo").description("run the bundled example; needs no key").action(act(demo));
  program.command("gc").description("free the disk that finished runs and caches take").action(act(gc));
}

const statFlag = ["--stat", "only count the lines added and removed in each file"] as const;

function addApplyFlags(command: Command, forced: string): Command {
  return command
    .option("--commit", "also commit the change, with your hooks and signing")
    .addOption(messageFlag())
    .option("--force", `apply ${forced}`)
    .option("--again", "also bring back what you took out since the last apply");
}

function addMilestoneCommands(program: Command, act: Act): void {
  const group = program
    .command("milestone")
    .description("run a plan as dependent tasks, up to one pull request");
  const command = (form: string, description: string) => group.command(form).description(description);
  const dispatching = (form: string, description: string) =>
    addEvidenceFlags(addLimitFlags(command(form, description)))
      .addOption(allowRequestsFlag())
      .option(
        "--parallel <count>",
        "the most tasks that may be at work at once (default: 1)",
        positiveInteger,
      )
      .option("--replace", "start a new milestone in place of the current one");
  addAnswerFlags(dispatching("start <plan>", "split a plan into packets, and run them")).action(
    act(milestone.start),
  );
  dispatching("run", "go on with the milestone, or start one from the packets in .assay/tasks").action(
    act(milestone.run),
  );
  command("check", "look for defects in the packets; needs no model")
    .addOption(allowRequestsFlag())
    .action(act(milestone.check));
  command("status", "show each task's state and question, and what to do next").action(act(milestone.status));
  command("diff [paths...]", "print the milestone's change as a patch, or its part in these paths")
    .option(...statFlag)
    .action(act(milestone.diff));
  addApplyFlags(
    command("apply", "bring the milestone's change into the working tree"),
    "a milestone that is not complete, or began on another branch",
  ).action(act(milestone.apply));
  command("bundle", "print the review bundle").action(act(milestone.bundle));
  addPublishFlags(command("publish", "push the branch, and open or update its pull request")).action(
    act(milestone.publish),
  );
  command("reject <task> <why...>", "take back the acceptance of a verified task").action(
    act(milestone.reject),
  );
  addLimitFlags(command("split <task>", "have the Planner draft smaller tasks in place of one")).action(
    act(milestone.split),
  );
}

function addReadCommands(program: Command, act: Act): void {
  program.commandsGroup("Look:");
  program
    .command("status")
    .description("show where the run stands, and which commands are valid now")
    .addOption(runFlag())
    .action(act(status));
  program
    .command("log")
    .description("show what the run did, turn by turn")
    .option("-n, --limit <count>", "only the latest entries", positiveInteger)
    .option("--details", "also show tool results")
    .addOption(runFlag())
    .action(act(log));
  program
    .command("diff [paths...]")
    .description("print the run's change as a patch, or its part in these paths")
    .option(...statFlag)
    .addOption(runFlag())
    .action(act(diff));
  addLimitFlags(program.command("ask <question...>"))
    .description("ask the agent a question; nothing changes")
    .addOption(runFlag())
    .action(act(ask));
  program
    .command("history")
    .description("list the repository's runs, or those of --lane, newest first")
    .option("-n, --limit <count>", "only the latest entries", positiveInteger)
    .action(act(history));
  program
    .command("usage")
    .description("sum the model calls of the repository, or of --lane")
    .action(act(usage));
}

function addSteeringCommands(program: Command, act: Act): void {
  const questionFlag = ["--id <id>", "the question that you mean; a stale id is refused"] as const;
  const resumeFlag = ["--resume", "then carry on with the run, as `resume` does"] as const;
  program.commandsGroup("Steer, from any terminal:");
  program
    .command("pause")
    .description("send no more requests; work in flight settles")
    .action(act(steer(() => ({ type: "pause" }))));
  program
    .command("stop")
    .description("pause, and abort the work in flight")
    .action(act(steer(() => ({ type: "stop" }))));
  program
    .command("say <text...>")
    .description("send the agent a message, answer its question, or follow up a complete run")
    .option(...questionFlag)
    .option(...resumeFlag)
    .action(act(steer((_, text) => ({ type: "say", text }))));
  program
    .command("edit <objective...>")
    .description("replace the objective, as a new revision")
    .action(act(steer((_, objective) => ({ type: "edit", objective }))));
  program
    .command("approve")
    .description("approve what the run asks about")
    .option(...questionFlag)
    .option(...resumeFlag)
    .action(act(steer(({ id }) => ({ type: "approve", questionId: id }))));
  program
    .command("reject <why...>")
    .description("refuse what the run asks about, and tell the agent why")
    .option(...questionFlag)
    .option(...resumeFlag)
    .action(act(steer(({ id }, why) => ({ type: "reject", questionId: id, why }))));
  program
    .command("rewind")
    .description("stop the run and take it back to the end of a turn")
    .argument("<turn>", "as `assay log` lists it; 0 is the start", turnNumber)
    .action(act(rewind));
  program
    .command("fork <lane>")
    .description("copy the run into an empty lane, paused")
    .option("--at <turn>", "the turn to copy the run from (default: the latest)", turnNumber)
    .action(act(fork));
  program
    .command("clear")
    .description("empty the lane; the run's branch stays")
    .action(act(steer(() => ({ type: "clear" }))));
}

function addSetupCommands(program: Command, act: Act): void {
  program.commandsGroup("Set up:");
  program
    .command("init")
    .description("write .assay/config.yaml from what is detected")
    .option("--agents-md", "also add the default stop conditions to AGENTS.md")
    .action(act(init));
  program
    .command("doctor")
    .description("test the tools, config, sandbox, model and agent")
    .option("--log", "show the set-up log instead")
    .action(act(doctor));
  program
    .command("remember")
    .description("add a complete run's lessons to the agent's profile")
    .action(act(remember));
}

function addHookCommands(program: Command, act: Act): void {
  program.commandsGroup("With other agents:");
  const hook = program.command("hook").description("verify whenever another agent says that it is done");
  hook
    .command("install <agent>")
    .description("add the stop hook: claude, codex, copilot, cursor or gemini")
    .action(act(installHook));
  hook.command("remove <agent>").description("take the stop hook out again").action(act(removeHook));
  hook
    .command("run <agent>")
    .description("what the hook calls; reads the agent's event on stdin")
    .action(act(runHook));
  addVerifyFlags(
    program.command("mcp").description("offer verify as an MCP tool, on stdin and stdout"),
  ).action(act(mcp));
}

function usageError({ code, message }: CommanderError, program: Command): AssayError {
  const command = program.commands.find((known) => known.name() === program.args[0]);
  return new AssayError(
    "usage",
    code === "commander.help"
      ? "Name a command."
      : message.replace(/^error: (.)/, (_, first) => first.toUpperCase()),
    `See \`assay ${command ? `${command.name()} ` : ""}--help\`.`,
  );
}
