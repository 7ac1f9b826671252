import type { RunView } from "../../src/protocol/run.ts";
import { plural } from "../parts.tsx";

export function Usage({ run: { usage, budget, model, sandbox } }: { run: RunView }) {
  const tokens =
    budget.tokens === null
      ? plural(usage.tokens, "token")
      : `${usage.tokens.toLocaleString()} of ${plural(budget.tokens, "token")}`;
  return (
    <footer class="quiet small">
      <p>
        {usage.estimated && "About "}
        {tokens} · {plural(usage.requests, "request")}
        {usage.selfReported && " · self-reported"}
      </p>
      <p>
        {model}
        {!sandbox && " · no sandbox"}
      </p>
    </footer>
  );
}
