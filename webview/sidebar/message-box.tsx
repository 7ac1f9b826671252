import type { RunView } from "../../src/protocol/run.ts";
import { send } from "../host.ts";
import { IconButton } from "../parts.tsx";
import { useDraft } from "./drafts.ts";

function promptFor({ status, question }: RunView): string {
  if (question) return question.category === "approval" ? "Reply instead" : "Type an answer";
  return status === "complete" ? "Add a follow-up" : "Message the agent";
}

export function MessageBox({ run }: { run: RunView }) {
  const [draft, keep] = useDraft("message", run.id);
  const submit = () => {
    if (draft?.text.trim()) send({ type: "say", runId: run.id, draftId: draft.id, text: draft.text });
  };
  const onKeyDown = (event: KeyboardEvent) => {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    submit();
  };
  return (
    <footer class="message-box">
      <textarea
        rows={1}
        aria-label="Message the agent"
        placeholder={promptFor(run)}
        value={draft?.text ?? ""}
        onInput={({ currentTarget }) => keep({ text: currentTarget.value })}
        onKeyDown={onKeyDown}
      />
      <IconButton icon="send" label="Send (Enter)" onClick={submit} />
    </footer>
  );
}
