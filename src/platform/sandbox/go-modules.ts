import type { IncomingMessage, Server, ServerResponse } from "node:http";
import { pipeline } from "node:stream/promises";
import {
  resolveParentProxy,
  selectParentProxyUrl,
  shouldBypassParentProxy,
} from "@anthropic-ai/sandbox-runtime/dist/sandbox/parent-proxy.js";

/** The origins of a module proxy, and of the host to which it sends larger downloads. */
interface ModuleSource {
  proxy: string;
  storage: string;
}

const publicModules: ModuleSource = {
  proxy: "https://proxy.golang.org",
  storage: "https://storage.googleapis.com",
};
const modulesPath = "/go-modules";
const moduleArchive = /^(\/[\w!~+-][\w.!~+-]*)+\/@v\/[\w.!+-]+\.zip$/;

/**
 * Anyone can keep a bucket on the storage host, so a command that could reach it could upload there. Instead the
 * command asks `server` for a module's archive, and Assay follows the proxy's redirect, with nothing of the command's.
 */
export function serveGoModules(server: Server, source = publicModules): void {
  const others = server.listeners("request");
  server.removeAllListeners("request").on("request", (request: IncomingMessage, response: ServerResponse) => {
    const { url = "", method } = request;
    if (!url.startsWith(`${modulesPath}/`)) {
      for (const listener of others) listener.call(server, request, response);
      return;
    }
    const path = url.slice(modulesPath.length).replaceAll("%21", "!");
    // Go then asks the next proxy in its list, which is the public one.
    if (method !== "GET" || !moduleArchive.test(path)) response.writeHead(404).end();
    else download(path, source, response).catch(() => response.destroy());
  });
}

async function download(path: string, { proxy, storage }: ModuleSource, response: ServerResponse) {
  const ended = new AbortController();
  response.once("close", () => ended.abort());
  let answer = await get(new URL(proxy + path), ended.signal);
  const { location } = answer.headers;
  if (typeof location === "string" && new URL(location, proxy).origin === storage) {
    await answer.body.dump();
    answer = await get(new URL(location), ended.signal);
  }
  if (answer.statusCode === 200) return pipeline(answer.body, response);
  await answer.body.dump();
  response.writeHead(404).end();
}

async function get(url: URL, signal: AbortSignal) {
  // In a bundle it has only a default export.
  const { Agent, ProxyAgent, request } = (await import("undici"))
    .default as unknown as typeof import("undici");
  const parents = resolveParentProxy();
  const isProxied = parents && !shouldBypassParentProxy(parents, url.hostname);
  const parent = isProxied && selectParentProxyUrl(parents, { isHttps: url.protocol === "https:" });
  const dispatcher = parent ? new ProxyAgent(parent.href) : new Agent();
  signal.addEventListener("abort", () => dispatcher.destroy().catch(() => {}));
  return request(url, { dispatcher, signal });
}

/** `GOPROXY` with Assay before the public proxy. Undefined where the user's setting does not name that. */
export function goProxyThrough(port: number, setting: string | undefined): string | undefined {
  const list = setting || `${publicModules.proxy},direct`;
  const entry = /(?<=^|[,|])(https:\/\/)?proxy\.golang\.org\/?(?=$|[,|])/;
  return entry.test(list) ? list.replace(entry, `http://127.0.0.1:${port}${modulesPath}|$&`) : undefined;
}
