import { interruptible } from "../interruption.ts";
import { projectAt } from "../open.ts";
import { remark } from "../output.ts";
import type { Result } from "../result.ts";
import { outcomeLines } from "../run-text.ts";
import { drive } from "./drive.ts";

export function demo(): Promise<Result> {
  return interruptible(async (signal) => {
    const { startDemo } = await import("../../assay.ts");
    const { folder, request, notice, close } = await startDemo();
    try {
      remark([{ text: notice, tone: "strong" }, { text: "" }]);
      const lane = (await projectAt(folder)).lane();
      const result = await drive(signal, (driving) => lane.start(request, driving));
      // The repository is about to go, so there is no branch to name and no next command.
      return { ...result, lines: outcomeLines(result.document) };
    } finally {
      await close();
    }
  });
}
