import { AssayError } from "../protocol/errors.ts";

/** A button, and the editor command behind it. */
export interface Remedy {
  label: string;
  command: string;
}

/** `nextStep` takes the place of one that speaks of the CLI. */
type Advice = Remedy & { nextStep?: string };

const selectModel = { label: "Select Model", command: "assay.selectModel" };
const showStatus = { label: "Show Status", command: "assay.showStatus" };
const switchLane = { label: "Switch Lane", command: "assay.switchLane" };
const resume = { label: "Resume", command: "assay.resume" };

const adviceByCode: Record<string, Advice> = {
  untrusted: { label: "Manage Workspace Trust", command: "workbench.trust.manage" },
  no_workspace: { label: "Open Folder", command: "workbench.action.files.openFolder" },
  no_repository: { label: "Initialize Repository", command: "git.init" },
  no_commit: { label: "Open Source Control", command: "workbench.view.scm" },
  no_key: { label: "Set API Key", command: "assay.setApiKey" },
  no_model: { ...selectModel, nextStep: "Select one." },
  no_base_url: { ...selectModel, nextStep: "Select the model again, and give its address." },
  no_permission: selectModel,
  unknown_model: selectModel,
  no_run: { label: "Start Objective", command: "assay.start", nextStep: "Start an objective first." },
  budget_spent: { ...resume, nextStep: "Resume with a higher total." },
  unfinished_run: { ...switchLane, nextStep: "Start again to replace it, or switch to another lane." },
  unfinished_work: {
    label: "Apply Changes",
    command: "assay.applyChanges",
    nextStep: "Apply again to confirm.",
  },
  newer_journal: { ...switchLane, nextStep: "Update Assay, or switch to another lane." },
  already_running: { ...showStatus, nextStep: "Follow it in the sidebar, or pause it." },
  stale_run: { ...showStatus, nextStep: "See where it stands now." },
  no_packets: {
    label: "Plan",
    command: "assay.plan",
    nextStep: "Write some, or execute a plan as a milestone.",
  },
  stale_question: { ...showStatus, nextStep: "See where the run stands now." },
};

export function remedyFor(error: unknown): Remedy | undefined {
  return error instanceof AssayError ? adviceByCode[error.code] : undefined;
}

export function nextStepFor({ code, nextStep }: AssayError): string {
  return adviceByCode[code]?.nextStep ?? nextStep;
}
