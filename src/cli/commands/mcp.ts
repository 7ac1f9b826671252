import type { Flags } from "../flags.ts";
import { interruptible } from "../interruption.ts";
import { chosenProject } from "../open.ts";
import { remark } from "../output.ts";
import { exitCodes, type Result } from "../result.ts";
import { verifyRequest } from "./verify.ts";

/** Each call opens the project, so that a problem with it reaches the agent, and can be put right meanwhile. */
export function mcp(flags: Flags): Promise<Result> {
  return interruptible(async (signal) => {
    const { serveMcp } = await import("../mcp-server.ts");
    if (process.stdin.isTTY) {
      remark([{ text: "Serving MCP on stdin and stdout, for an agent to call. Ctrl-C ends it." }]);
    }
    const request = { ...verifyRequest(flags), allowRequests: flags.allowRequests };
    await serveMcp(
      async (input, call) => (await chosenProject(flags)).verifyForAgent(input, { ...request, ...call }),
      signal,
    );
    return { exitCode: signal.aborted ? exitCodes.interrupted : exitCodes.ok, document: null };
  });
}
