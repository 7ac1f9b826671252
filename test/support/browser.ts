import { once } from "node:events";
import { type AddressInfo, createServer } from "node:net";
import { findBrowser } from "../../src/platform/browser.ts";

const browser = findBrowser();

/** A command that works where rendered checks can run, for `testWith` and `sandboxTestWith`. */
export const browserProbe = `"${typeof browser === "string" ? browser : "chromium"}" --version`;

export async function freePort(): Promise<number> {
  const server = createServer();
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  return port;
}
