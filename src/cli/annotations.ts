import { writeFileSync } from "node:fs";
import { looseNote } from "../protocol/beyond-tests.ts";
import { describeError } from "../protocol/errors.ts";
import { printable } from "../protocol/printable.ts";
import type { Line } from "../protocol/receipt.ts";
import type { LooseLine, Verdict } from "../protocol/verdict.ts";

/** An annotation in GitHub Actions. Its escapes keep a path or a piece of code from ending it or starting another. */
export function workflowCommand(loose: LooseLine): string {
  const file = loose.file.replace(/[%\r\n:,]/g, encodeURIComponent);
  const message = printable(looseNote(loose)).replace(/[%\r\n]/g, encodeURIComponent);
  return `::warning file=${file},line=${loose.line},title=Not held by tests::${message}\n`;
}

/** A file that cannot be written costs a warning, and not the verdict. */
export function annotate(file: string, { lines }: Verdict): Line[] {
  try {
    writeFileSync(file, lines?.loose.map(workflowCommand).join("") ?? "");
    return [];
  } catch (error) {
    return [
      { text: `Warning: The annotations were not written. ${describeError(error)}`, tone: "attention" },
    ];
  }
}
