import { once, setMaxListeners } from "node:events";
import { connect, createServer, type Server, type Socket } from "node:net";
import { join } from "node:path";
import { createHttpProxyServer } from "@anthropic-ai/sandbox-runtime/dist/sandbox/http-proxy.js";
import {
  formatAuthority,
  isValidHost,
  resolveParentProxy,
} from "@anthropic-ai/sandbox-runtime/dist/sandbox/parent-proxy.js";
import { type Address, addressesOf, isLoopback, splitAddress } from "./addresses.ts";
import { serveGoModules } from "./go-modules.ts";

/** An address on the command's own loopback, and the socket outside that serves it. */
export interface Bridge {
  address: Address;
  socket: string;
}

/** One command's ways out. Each has its own, so no two share a grant. */
interface Network {
  /** Of the HTTP proxy, on the command's loopback. */
  proxyPort: number;
  bridges: Bridge[];
  /** `since` is a time of `performance.now()`. */
  deniedHosts(since?: number): Address[];
  close(): void;
}

const firstProxyPort = 23128;
const deniedHostsLimit = 10;
const notedHostsLimit = 1000;

export async function openNetwork(allowed: Address[], folder: string): Promise<Network> {
  const denied = new Map<Address, number>();
  const proxy = createHttpProxyServer({
    parentProxy: resolveParentProxy(),
    filter(port, host) {
      const [address] = isValidHost(host) ? addressesOf(formatAuthority(host, port, -1)) : [];
      if (address === undefined) return false;
      if (allowed.includes(address)) return true;
      if (denied.has(address) || denied.size < notedHostsLimit) denied.set(address, performance.now());
      return false;
    },
  });
  serveGoModules(proxy);
  const closing = new AbortController();
  setMaxListeners(0, closing.signal);
  const deniedHosts = (since = 0) =>
    [...denied].flatMap(([address, at]) => (at >= since ? address : [])).slice(0, deniedHostsLimit);
  const facts = { deniedHosts, close: () => closing.abort() };

  // Only on Linux has a command a loopback of its own.
  if (process.platform !== "linux") {
    await serve(proxy.listen(0, "127.0.0.1"), closing.signal);
    const listening = proxy.address();
    return { ...facts, proxyPort: typeof listening === "string" ? 0 : (listening?.port ?? 0), bridges: [] };
  }

  const local = [...new Set(allowed.filter(isLoopback))];
  let proxyPort = firstProxyPort;
  while (local.some((address) => splitAddress(address).port === proxyPort)) proxyPort++;
  const servers: [Address, Server][] = [
    [`127.0.0.1:${proxyPort}`, proxy],
    ...local.map((address): [Address, Server] => [address, relayTo(address)]),
  ];
  const bridges = await Promise.all(
    servers.map(async ([address, server], index) => {
      const socket = join(folder, String(index));
      await serve(server.listen(socket), closing.signal);
      return { address, socket };
    }),
  );
  return { ...facts, proxyPort, bridges };
}

function relayTo(address: Address): Server {
  return createServer({ allowHalfOpen: true }, (inside) => {
    const outside = connect({ ...splitAddress(address), allowHalfOpen: true, noDelay: true });
    inside.on("error", () => outside.destroy()).on("close", () => outside.destroySoon());
    outside.on("error", () => inside.destroy());
    inside.pipe(outside).pipe(inside);
  });
}

async function serve(server: Server, until: AbortSignal): Promise<void> {
  const connections = new Set<Socket>();
  server.on("connection", (socket: Socket) => {
    connections.add(socket);
    socket.once("close", () => connections.delete(socket));
  });
  until.addEventListener("abort", () => {
    server.close();
    for (const socket of connections) socket.destroy();
  });
  await once(server, "listening");
}
