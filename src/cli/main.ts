import { runProgram } from "./program.ts";
import { failureResult } from "./result.ts";
import { deliver } from "./terminal.ts";

const words = process.argv.slice(2);
// Read here and not by the parser, so that a command line which does not parse still gets JSON.
const json = words.find((word) => word === "--json" || word === "--") === "--json";

const crashed = new Promise<never>((_, reject) => process.on("uncaughtException", reject));
Promise.race([runProgram(words), crashed])
  .catch(failureResult)
  .then(async (result) => process.exit(await deliver(result, json)));
