import { AssayError } from "../protocol/errors.ts";

/** A button, and the editor command behind it. */
export interface Remedy {
  label: string;
  command: string;
}

const setApiKey = { label: "Set API Key", command: "assay.setApiKey" };
const selectModel = { label: "Select Model", command: "assay.selectModel" };

const remedyByCode: Record<string, Remedy> = {
  untrusted: { label: "Manage Workspace Trust", command: "workbench.trust.manage" },
  no_workspace: { label: "Open Folder", command: "workbench.action.files.openFolder" },
  no_repository: { label: "Initialize Repository", command: "git.init" },
  no_commit: { label: "Open Source Control", command: "workbench.view.scm" },
  no_key: setApiKey,
  no_model: selectModel,
  no_permission: selectModel,
  unknown_model: selectModel,
};

export function remedyFor(error: unknown): Remedy | undefined {
  return error instanceof AssayError ? remedyByCode[error.code] : undefined;
}
