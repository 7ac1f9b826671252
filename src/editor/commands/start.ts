import * as vscode from "vscode";
import type { ContractPreview, Project, StartRequest } from "../../protocol/engine.ts";
import { askText } from "../notifications.ts";
import { selectedModel } from "../settings.ts";
import { withoutIcons } from "../text.ts";
import type { Workspace } from "../workspace.ts";
import { settleFolder } from "./lanes.ts";
import { launch } from "./launch.ts";
import { ensureModel, selectModel } from "./models.ts";

/** What the user pointed at. Paths are from the repository's root. */
interface Origin {
  files: string[];
  /** They follow the objective, one a line. */
  places: string[];
  suggestion?: string;
}

/** An objective that was typed and never started, offered again at the next start. */
const unstartedKey = "unstartedObjective";

export async function start(workspace: Workspace): Promise<void> {
  if (await settleFolder(workspace)) await startWith(workspace, { files: [], places: [] });
}

export async function startWith(workspace: Workspace, { files, places, suggestion }: Origin): Promise<void> {
  const { project } = await workspace.open();
  const { workspaceState } = workspace.context;
  const about = places.length > 1 ? `${files.length} ${files.length > 1 ? "files" : "file"}` : places[0];
  const typed = await askText({
    title,
    prompt: `What should be true when the work is done?${about ? ` About ${about}.` : ""}`,
    placeHolder: "Make the failing date tests pass",
    value: suggestion ?? workspaceState.get(unstartedKey),
    whenEmpty: "Describe the objective.",
  });
  if (!typed) return;
  await workspaceState.update(unstartedKey, typed);
  const objective = [typed, ...places.map((place) => `See ${place}`)].join("\n");
  const request = await reviewRequest(workspace, project, objective, files);
  if (!request) return;
  await startRun(workspace, request, () => {
    // Another objective may have been typed while this one started.
    if (workspaceState.get(unstartedKey) === typed) void workspaceState.update(unstartedKey, undefined);
  });
}

/** Takes a free lane, and shows it once the run is there. Resolves when the run stops. */
export async function startRun(
  workspace: Workspace,
  request: StartRequest,
  onStarted?: () => void,
): Promise<void> {
  await workspace.inFreeLane(async (lane) => {
    const { root } = workspace;
    let isShown = false;
    const show = () => {
      if (isShown) return;
      isShown = true;
      onStarted?.();
      // The window may have gone on to another folder meanwhile.
      if (workspace.root === root) workspace.chooseLane(lane.name);
    };
    await vscode.commands.executeCommand("assay.showStatus");
    await launch(workspace, (sandbox, driving) =>
      lane.start(
        { ...request, ...sandbox },
        {
          ...driving,
          onChange(run) {
            show();
            driving.onChange?.(run);
          },
        },
      ),
    );
  });
}

export const title = "Start Objective";

interface Draft {
  objective: string;
  checks: string[];
  inputs: string[];
}

/** `revise` gives what changes in the draft. */
type Row = vscode.QuickPickItem & { revise?(): Promise<Partial<Draft>> | Partial<Draft> };

const heading = (label: string): Row => ({ label, kind: vscode.QuickPickItemKind.Separator });

/** Shows what would run until the user starts it or backs out. `files` are offered as inputs. */
async function reviewRequest(
  workspace: Workspace,
  project: Project,
  objective: string,
  files: string[],
): Promise<StartRequest | null> {
  let draft: Draft = { objective, checks: [], inputs: [] };
  let preview = await project.preview(draft);
  if (!(await ensureModel(workspace))) return null;
  for (;;) {
    const start: Row = { label: "$(play) Start", description: withoutIcons(preview.name) };
    const chosen = await vscode.window.showQuickPick(
      [start, ...modelRows(workspace), ...checkRows(preview, draft), ...inputRows(draft, files)],
      {
        title,
        placeHolder: "Confirm the model and the checks that decide when the work is complete",
        ignoreFocusOut: true,
      },
    );
    if (!chosen) return null;
    if (chosen === start) return { ...draft, ...selectedModel() };
    const change = await chosen.revise?.();
    draft = { ...draft, ...change };
    if (change?.checks) preview = await project.preview(draft);
  }
}

function modelRows(workspace: Workspace): Row[] {
  const label = `$(sparkle) ${withoutIcons(selectedModel().model ?? "Select a model")}`;
  return [
    heading("Model"),
    { label, description: "change…", revise: () => selectModel(workspace).then(() => ({})) },
  ];
}

function checkRows({ setup, checks }: ContractPreview, { checks: named }: Draft): Row[] {
  return [
    heading("Checks"),
    ...setup.map((command) => ({ label: `$(package) ${withoutIcons(command)}`, description: "setup" })),
    ...checks.map(({ command, detected }) => ({
      label: `$(beaker) ${withoutIcons(command)}`,
      ...(named.includes(command)
        ? { description: "remove", revise: () => ({ checks: without(named, command) }) }
        : { description: detected ? "detected" : "declared" }),
    })),
    {
      label: "$(add) Name a check…",
      description: checks.length === 0 ? "none was detected, and without one nothing can be proven" : "",
      revise: async () => ({
        checks: await withAnother(named, "A command that passes when the objective is met"),
      }),
    },
  ];
}

function inputRows({ inputs }: Draft, files: string[]): Row[] {
  const unused = files.filter((file) => !inputs.includes(file));
  const useChosen: Row = {
    label: `$(files) ${inputs.length === 0 ? "Only" : "Add"} the chosen files`,
    description: withoutIcons(unused.join(", ")),
    revise: () => ({ inputs: [...inputs, ...unused] }),
  };
  return [
    heading("Inputs"),
    ...inputs.map((input) => ({
      label: `$(file) ${withoutIcons(input)}`,
      description: "remove",
      revise: () => ({ inputs: without(inputs, input) }),
    })),
    ...(unused.length > 0 ? [useChosen] : []),
    {
      label: "$(add) Name an input…",
      description:
        inputs.length === 0 ? "without one, the worktree has every file" : "the worktree has only these",
      revise: async () => ({
        inputs: await withAnother(inputs, "A file, a folder or a glob, from the repository's root"),
      }),
    },
  ];
}

const without = (list: string[], item: string) => list.filter((each) => each !== item);

async function withAnother(list: string[], prompt: string): Promise<string[]> {
  const typed = await askText({ title, prompt, whenEmpty: "Type one, or press Escape." });
  return typed ? [...without(list, typed), typed] : list;
}
