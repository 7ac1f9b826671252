import which from "which";

export default function setup() {
  if (which.sync("opencode", { nothrow: true })) return;
  throw new Error("These tests need OpenCode on PATH. Install it with `npm install -g opencode-ai`.");
}
