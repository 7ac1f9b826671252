import { once } from "node:events";
import { createServer } from "node:net";
import { findBrowser } from "../../src/platform/browser.ts";

const browser = findBrowser();

/** A command that works where rendered checks can run, for `testWith` and `sandboxTestWith`. */
export const browserProbe = `"${typeof browser === "string" ? browser : "chromium"}" --version`;

/** Below the range that the system hands out, so that no other test is given it between two runs of an app. */
export async function freePort(port = 10_000 + (process.pid % 10_000)): Promise<number> {
  const server = createServer();
  try {
    await once(server.listen(port, "127.0.0.1"), "listening");
  } catch {
    return freePort(port + 1);
  }
  await once(server.close(), "close");
  return port;
}
