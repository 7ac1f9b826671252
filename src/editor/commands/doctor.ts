import { doctorLines } from "../../protocol/doctor.ts";
import { plainText } from "../../protocol/receipt.ts";
import { editorHost } from "../host.ts";
import { cancellable } from "../progress.ts";
import { editorWords } from "../remedies.ts";
import { selectedModel } from "../settings.ts";
import { showReport } from "../views/reports.ts";
import type { Workspace } from "../workspace.ts";

export async function doctor(workspace: Workspace): Promise<void> {
  const folder = workspace.folder();
  const engine = await import("../../assay.ts");
  const report = await cancellable("Doctor", (progress) =>
    engine.doctor(folder, editorHost(workspace.context), { ...selectedModel(), ...progress }),
  );
  if (report) await showReport("Doctor", plainText(doctorLines(report, editorWords)));
}
