export { installHook, removeHook } from "./install.ts";
export { answerStop } from "./stop.ts";
