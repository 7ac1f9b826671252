// What works on the change between any two commits, and so needs no run. A milestone ships its branch with these.
export { applyChange } from "../apply/apply.ts";
export { messageFor } from "../machine/commit-message.ts";
export { diffOf } from "./diff.ts";
