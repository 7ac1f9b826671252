import { resolve } from "node:path";
import { type Command, InvalidArgumentError, Option } from "commander";
import type { ContractFlags, RunChoices } from "../protocol/engine.ts";
import type { Requirement } from "../protocol/verdict.ts";

/** Every flag of every command, as parsed. */
export interface Flags extends RunChoices {
  C?: string;
  lane?: string;
  check?: string[];
  preserves?: string[];
  setup?: string[];
  input?: string[];
  plan?: string;
  answer?: string[];
  leaveOpen?: boolean;
  replace?: boolean;
  id?: string;
  run?: string;
  resume?: boolean;
  json?: boolean;
  force?: boolean;
  base?: string;
  remote?: string;
  verify?: boolean;
  accept?: string[];
  fresh?: boolean;
  markdown?: boolean;
  limit?: number;
  details?: boolean;
  at?: number;
}

const requirements: Requirement[] = ["proven", "self-tested", "held"];

export function addAnswerFlags(command: Command): Command {
  return command
    .option("--answer <text>", "answer the plan's next open question (repeatable)", collect)
    .option("--leave-open", "start although questions of the plan are unanswered");
}

/** Every command takes these, so that an alias can carry them. */
export function addGlobalFlags(program: Command): Command {
  return program
    .option("-C <dir>", "work as if started in this folder")
    .option("--lane <name>", "the lane that holds the run (default: main)")
    .option("--json", "print one JSON document on stdout")
    .option("--model <provider/name>", "the agent's model")
    .option(
      "--judge-model <provider/name>",
      "the evaluator's model (default: --model in a run, and none in verify)",
    )
    .option("--planner-model <provider/name>", "the Planner's model (default: --model)")
    .option("--effort <level>", "how hard the model thinks: low, medium, high, xhigh, max or default")
    .option("--base-url <url>", "the model server's address")
    .option(
      "--executor <name>",
      "the agent that does the work: builtin, opencode, claude, codex, gemini or your own",
    )
    .addOption(
      new Option(
        "--sandbox <mode>",
        "with off, commands have your own rights; with on, verify refuses to go without a sandbox",
      ).choices(["on", "off"]),
    );
}

export function addContractFlags(command: Command): Command {
  return command
    .option("--plan <file>", "a Markdown plan with the criteria")
    .option(
      "--check <command>",
      "a command that must pass, in place of the project's checks (repeatable)",
      collect,
    )
    .option("--preserves <command>", "a command that passes now and must keep passing (repeatable)", collect)
    .option("--setup <command>", "a command that installs what the checks need (repeatable)", collect);
}

export function addVerifyFlags(command: Command): Command {
  return addEvidenceFlags(addContractFlags(command), "off; it needs --judge-model")
    .option("--base <rev>", "the commit before the work (default: the merge base with the default branch)")
    .option("--commit <rev>", "the commit to check (default: the working tree)")
    .option("--accept <id>", "clear the finding with this id (repeatable)", collect)
    .option("--fresh", "run every check again on both sides, ignoring cached results")
    .addOption(allowRequestsFlag());
}

/** What is gathered beyond passing tests, and how much proof the Owner asks for. */
export function addEvidenceFlags(command: Command, challengeDefault = "on"): Command {
  return command
    .addOption(
      new Option(
        "--require <state>",
        "the least that every criterion must reach; held is for every changed line (repeatable)",
      )
        .choices(requirements)
        .argParser(collectRequirement),
    )
    .option(
      "--mutate <time>",
      "the time for finding changed lines that no test holds, such as 90s, or off (default: 20s or twice the suite's time)",
    )
    .addOption(
      new Option(
        "--challenge <mode>",
        `have the judge model write tests against the change (default: ${challengeDefault})`,
      ).choices(["on", "off"]),
    );
}

export function runFlag(): Option {
  return new Option(
    "--run <id>",
    "a run that `assay history` lists, in place of the lane's; the start of its id will do",
  );
}

export function addPublishFlags(command: Command): Command {
  return command
    .option("--remote <name>", "where to push (default: origin, or the only remote)")
    .option("--base <branch>", "the branch to merge into (default: the default branch)")
    .option("--no-verify", "run none of your git hooks");
}

/** As in git, each further one is a paragraph. */
export function messageFlag(): Option {
  return new Option(
    "-m, --message <text>",
    "commit with this message (repeatable, for paragraphs)",
  ).argParser((text, earlier: string | undefined) => {
    if (!text.trim()) throw new InvalidArgumentError("A commit's message cannot be empty.");
    return earlier === undefined ? text.trim() : `${earlier}\n\n${text.trim()}`;
  });
}

export function allowRequestsFlag(): Option {
  return new Option(
    "--allow-requests",
    "approve the files, variables and addresses that the config asks for",
  );
}

export function approveCommandsFlag(): Option {
  return new Option(
    "--approve-commands",
    "ask before each command of the built-in agent (for use with --sandbox off)",
  );
}

export function addLimitFlags(command: Command): Command {
  return command
    .option("--tokens <total>", "the whole token budget, such as 50k or 1.5M")
    .option("--cost <usd>", "the whole budget in US dollars, such as 5 or 0.50; none lifts it")
    .option("--requests <total>", "the most model requests that may be sent", positiveInteger);
}

export function collect(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

function collectRequirement(text: string, earlier: Requirement[] = []): Requirement[] {
  const requirement = requirements.find((each) => each === text);
  if (requirement) return [...earlier, requirement];
  throw new InvalidArgumentError(`Allowed choices are ${requirements.join(", ")}.`);
}

export function positiveInteger(text: string): number {
  if (/^[1-9]\d{0,14}$/.test(text)) return Number(text);
  throw new InvalidArgumentError("Give a whole number above zero.");
}

export function turnNumber(text: string): number {
  if (/^\d{1,9}$/.test(text)) return Number(text);
  throw new InvalidArgumentError("Give the number of a turn, as `assay log` shows it.");
}

/** Moves a command in front of its own flags, since the parser takes only global ones before it. */
export function commandFirst(program: Command, words: string[], globals = program.options): string[] {
  for (const command of program.commands) {
    const own = [command, ...command.commands].flatMap(({ options }) => options);
    const index = afterFlags([...globals, ...own], words);
    if (words[index] === command.name())
      return [command.name(), ...commandFirst(command, words.toSpliced(index, 1), globals)];
  }
  return words;
}

function afterFlags(options: Option[], words: string[], index = 0): number {
  const [name, value] = words[index]?.split("=") ?? [];
  const option = name ? options.find(({ short, long }) => name === short || name === long) : undefined;
  if (!option) return index;
  return afterFlags(options, words, index + (option.required && value === undefined ? 2 : 1));
}

export function contractFlags({ C: folder = ".", check, preserves, setup, input }: Flags): ContractFlags {
  return { checks: check, preserves, folder: resolve(folder), setup, inputs: input };
}

export function runChoices(flags: Flags): RunChoices {
  const { model, judgeModel, baseUrl, executor, sandbox, tokens, requests, allowRequests } = flags;
  return {
    model,
    judgeModel,
    plannerModel: flags.plannerModel,
    effort: flags.effort,
    baseUrl,
    executor,
    sandbox,
    approveCommands: flags.approveCommands,
    tokens,
    requests,
    cost: flags.cost,
    parallel: flags.parallel,
    allowRequests,
    require: flags.require,
    mutate: flags.mutate,
    challenge: flags.challenge,
  };
}
