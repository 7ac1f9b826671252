import command from "./hooks/relay/go.cjs?raw";
import exec from "./hooks/relay/go-exec.sh?raw";
import { relayRunner } from "./relay.ts";

export const goRunner = relayRunner({
  program: "go",
  runner: "go test",
  files: { "command.cjs": command, "exec.sh": exec },
  read: async (recording) => (await import("./go-results.ts")).readGo(recording),
});
