import type { Snapshot } from "../../src/protocol/webview.ts";
import { send } from "../host.ts";
import { Action, Icon, Row, Words } from "../parts.tsx";
import { Button } from "../toolkit.tsx";

export function Invitation() {
  return (
    <div class="welcome stack">
      <h1>What should be true?</h1>
      <p>Give an agent one objective. It is complete only when Assay has checked the work itself.</p>
      <Button primary onClick={() => send({ type: "command", command: "start" })}>
        Start Objective
      </Button>
      <Button onClick={() => send({ type: "command", command: "plan" })}>Plan First</Button>
      <ul class="quiet">
        <Row icon={<Icon icon="git-branch" />}>The agent works in its own git worktree.</Row>
        <Row icon={<Icon icon="beaker" />}>Your checks run on a clean checkout.</Row>
        <Row icon={<Icon icon="diff" />}>Your files change when you apply the result.</Row>
      </ul>
      <p class="quiet">
        <Action onClick={() => send({ type: "command", command: "demo" })}>Try the demo</Action> to see a
        false claim and a special-cased fix caught. It needs no key.
      </p>
    </div>
  );
}

export function Unavailable({ message, nextStep, remedy }: Extract<Snapshot, { kind: "unavailable" }>) {
  return (
    <div class="welcome stack">
      <h1 class="plain">{message}</h1>
      <p class="quiet">
        <Words text={nextStep} />
      </p>
      <Button primary onClick={() => send({ type: "remedy" })}>
        {remedy ?? "Try Again"}
      </Button>
    </div>
  );
}
