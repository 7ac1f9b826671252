import command from "./hooks/relay/cargo.cjs?raw";
import runner from "./hooks/relay/cargo-runner.sh?raw";
import rustdoc from "./hooks/relay/rustdoc.sh?raw";
import { relayRunner } from "./relay.ts";

export const cargoRunner = relayRunner({
  program: "cargo",
  runner: "cargo test",
  files: { "command.cjs": command, "runner.sh": runner, "rustdoc.sh": rustdoc },
  read: async (recording, output) => (await import("./cargo-results.ts")).readCargo(recording, output),
});
