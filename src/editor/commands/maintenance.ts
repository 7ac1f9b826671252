import * as vscode from "vscode";
import { doctorLines } from "../../protocol/doctor.ts";
import { plainText, receipt } from "../../protocol/receipt.ts";
import type { RunView } from "../../protocol/run.ts";
import { editorHost } from "../host.ts";
import { cancellable } from "../notifications.ts";
import { editorWords } from "../remedies.ts";
import { selectedModel } from "../settings.ts";
import { showReport } from "../views/read-only.ts";
import type { Workspace } from "../workspace.ts";

export async function doctor(workspace: Workspace): Promise<void> {
  const folder = workspace.folder();
  const engine = await import("../../assay.ts");
  const report = await cancellable("Doctor", (progress) =>
    engine.doctor(folder, editorHost(workspace.context), { ...selectedModel(), ...progress }),
  );
  if (report) await showReport("Doctor", plainText(doctorLines(report, editorWords)));
}

/** It has a repository of its own, so the window's project and lane stay as they are. */
export async function demo(workspace: Workspace): Promise<void> {
  // It needs no folder, but asking for one is what refuses an untrusted window.
  if (!vscode.workspace.isTrusted) workspace.folder();
  const { openProject, startDemo } = await import("../../assay.ts");
  const { folder, request, notice, introduction, close } = await startDemo();
  try {
    const lane = (await openProject(folder, { key: async () => undefined })).lane();
    const run = await cancellable(notice, ({ signal, onProgress }) =>
      lane.start(request, { signal, onChange: ({ doing }) => onProgress(doing ?? "") }),
    );
    if (run && run.reason?.code !== "interrupted")
      await showReport("Demo", `${notice}\n${introduction}\n\n${story(run)}`);
  } finally {
    await close();
  }
}

function story({ objective, history, reason, verdict, evaluation }: RunView): string {
  return plainText([
    { text: `Objective: ${objective}` },
    ...history.map(({ turn, source, result, reason }) => ({
      text: `Turn ${turn}, ${source}: ${result}. ${reason}`,
      depth: 1,
    })),
    { text: reason?.message ?? "" },
    ...(verdict ? receipt({ ...verdict, evaluation }, { forOwner: false }) : []),
  ]);
}
