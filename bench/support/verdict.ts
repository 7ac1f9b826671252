import { execaNode } from "execa";
import { verdictSchema } from "../../src/protocol/verdict.ts";

/** Runs the built `assay verify` in `cwd`. Any outcome is a result; only a missing verdict throws. */
export async function verifyIn(cwd: string, flags: string[], timeoutMs: number) {
  const { stdout, stderr, exitCode } = await execaNode(
    process.env.ASSAY_TEST_CLI ?? "",
    ["verify", "--json", ...flags],
    { cwd, reject: false, stdin: "ignore", timeout: timeoutMs },
  );
  const verdict = verdictSchema.safeParse(JSON.parse(stdout || "null")).data;
  if (!verdict) throw new Error(`verify exited ${exitCode} with no verdict: ${stderr}\n${stdout}`);
  return { verdict, printed: stdout };
}
