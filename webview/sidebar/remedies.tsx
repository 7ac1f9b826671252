import type { PageRemedy } from "../../src/protocol/webview.ts";
import { send } from "../host.ts";
import { Button } from "../toolkit.tsx";

/** The buttons that mend the cause of a stop. A null `runId` is the milestone. */
export function Remedies({ runId, remedies = [] }: { runId: string | null; remedies?: PageRemedy[] }) {
  if (remedies.length === 0) return null;
  return (
    <div class="buttons">
      {remedies.map(({ label, command }) => (
        <Button key={command} onClick={() => send({ type: "command", command, runId })}>
          {label}
        </Button>
      ))}
    </div>
  );
}
