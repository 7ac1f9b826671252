import { readdir, readFile } from "node:fs/promises";
import { BlockList, isIP } from "node:net";
import { delimiter, join } from "node:path";
import { unescape as percentDecoded } from "node:querystring";
import nodeTls from "node:tls";
import type { Dispatcher } from "undici";
import * as z from "zod";
import { flagHolder } from "../../platform/v8-flags.ts";
import type { Endpoint } from "../providers.ts";
import { parseBody, rootCause, Trouble, troubleInResponse, troubleInStream } from "./trouble.ts";

export const errorBodySchema = z.object({ error: z.union([z.string(), z.looseObject({})]) });
const checkUrl = "Check that the base URL is that of an API which can stream; it usually ends in /v1.";

/** One request over HTTP. It passes on only the kind of reply that is expected, and gives up on a silent server. */
export class Exchange {
  /** Null until the server answers. */
  status: number | null = null;
  /** Set when the server's silence ended the exchange. */
  silence: Trouble | null = null;
  readonly #abort = new AbortController();
  readonly #idleTimer: NodeJS.Timeout;
  readonly #cancel: AbortSignal;
  readonly #endpoint: Endpoint;
  readonly #expected: "stream" | "document";

  constructor(cancel: AbortSignal, endpoint: Endpoint, expected: "stream" | "document" = "stream") {
    const { idleTimeoutMs } = endpoint;
    this.#endpoint = endpoint;
    this.#cancel = cancel;
    this.#expected = expected;
    this.#idleTimer = setTimeout(() => {
      const code = this.status === null ? "unreachable" : "stream_cut";
      this.silence = new Trouble(code, `The server sent nothing for ${idleTimeoutMs / 1000} s`);
      this.close();
    }, idleTimeoutMs);
    cancel.addEventListener("abort", this.close);
  }

  readonly fetch: typeof fetch = async (url, init = {}) => {
    const { id } = this.#endpoint.provider;
    if (id !== "ollama" && id !== "openai-compatible") return this.#post(String(url), init);
    const { postUncut } = await import("./ollama.ts");
    return postUncut(this.#endpoint, { post: this.#post, lookUp: this.#lookUp }, String(url), init);
  };

  readonly #post = async (url: string, init: RequestInit): Promise<Response> => {
    const response = await this.#reach(url, init);
    this.status = response.status;
    this.#idleTimer.refresh();
    const unexpected = this.#expected === "stream" ? /(?<!nd)json|html/ : /html/;
    const isUnexpected = unexpected.test(response.headers.get("content-type") ?? "");
    if (!response.ok || isUnexpected || !response.body) throw await troubleWith(response);
    const watch = new TransformStream<Uint8Array, Uint8Array>({
      transform: (chunk, output) => {
        this.#idleTimer.refresh();
        output.enqueue(chunk);
      },
    });
    return new Response(response.body.pipeThrough(watch), response);
  };

  readonly #lookUp = async (url: string, init: RequestInit): Promise<unknown> => {
    const response = await this.#reach(url, init);
    const body = await response.text().catch(() => "");
    return response.ok ? parseBody(body) : null;
  };

  #reach(url: string, init: RequestInit): Promise<Response> {
    // Following a redirect would carry the key to an address that the Owner never chose.
    return reach(new URL(url), { ...init, signal: this.#abort.signal, redirect: "manual" });
  }

  readonly close = (): void => {
    clearTimeout(this.#idleTimer);
    this.#cancel.removeEventListener("abort", this.close);
    this.#abort.abort();
  };
}

async function troubleWith(response: Response): Promise<Trouble> {
  const { status, headers } = response;
  const body = await response.text().catch(() => "");
  if (status >= 400) return troubleInResponse(status, headers, body, Date.now());
  if (!response.ok) {
    return new Trouble("bad_request", `It redirects to ${headers.get("location")}`, { nextStep: checkUrl });
  }
  const error = errorBodySchema.safeParse(parseBody(body)).data;
  if (error) return troubleInStream(error);
  const detail = `It answered with ${headers.get("content-type") ?? "nothing"} instead of a stream`;
  return new Trouble("bad_request", detail, { nextStep: checkUrl });
}

type Environment = Record<string, string | undefined>;

/** Holds a password, so it is never stored or shown. */
interface ProxyServer {
  origin: string;
  authorization: string | undefined;
  secrets: string[];
}

const unknownIssuerSchema = z.object({
  cause: z.object({
    code: z.string().regex(/SELF_SIGNED|UNABLE_TO_(GET_ISSUER|VERIFY_LEAF)|CERT_UNTRUSTED/),
  }),
});
const isUnknownIssuer = (error: unknown) => unknownIssuerSchema.safeParse(error).success;

/** In a bundle, a CommonJS library that is loaded late has only a default export. */
const loadUndici = async () => (await import("undici")).default as unknown as typeof import("undici");

/** Origins whose certificates Node's own authorities do not vouch for. */
const privatelyCertified = new Set<string>();

/** Node compiles its HTTP parser for the first response, and V8 would then spend 200 ms on optimising it. */
const holdOptimiser = flagHolder("--wasm-tier-up-filter=0", "--wasm-tier-up-filter=-1");
let hasFetched = false;

function globalFetch(url: URL, init: RequestInit): Promise<Response> {
  const response = fetch(url, init);
  if (hasFetched) return response;
  hasFetched = true;
  return response.finally(holdOptimiser());
}

/** Fetches through the environment's proxy, trusting the user's certificates. Throws a `Trouble` when no answer comes. */
export async function reach(url: URL, init: RequestInit): Promise<Response> {
  const proxy = proxyFor(url, process.env);
  try {
    if (!proxy && !privatelyCertified.has(url.origin)) {
      // The global fetch costs nothing to load, and in an editor's window it follows the editor's settings.
      const response = await globalFetch(url, init).catch((error: unknown) => {
        if (!isUnknownIssuer(error)) throw error;
        privatelyCertified.add(url.origin);
      });
      if (response) return response;
    }
    const undici = await loadUndici();
    const options = { ...init, dispatcher: await dispatcherFor(proxy, process.env) };
    const response = (await undici.fetch(url, options as import("undici").RequestInit)) as Response;
    if (!proxy || response.ok) return response;
    return new Response(withoutSecrets(await response.text(), proxy) || null, response);
  } catch (error) {
    throw unreachable(error, proxy);
  }
}

function unreachable(error: unknown, proxy: ProxyServer | null): Trouble {
  const cause = rootCause(error);
  const detail = proxy ? `Through the proxy ${proxy.origin}: ${withoutSecrets(cause, proxy)}` : cause;
  if (isUnknownIssuer(error)) {
    const nextStep = "If your company signs it, name the company's PEM certificate in NODE_EXTRA_CA_CERTS.";
    return new Trouble("unreachable", detail, { nextStep });
  }
  if (!proxy) return new Trouble("unreachable", detail);
  const nextStep = cause.includes("(407)")
    ? "Give the proxy a valid login, as in HTTPS_PROXY=http://USER:PASSWORD@HOST:PORT."
    : "Check the proxy's address, or list the server in NO_PROXY.";
  return new Trouble("unreachable", detail, { nextStep });
}

function withoutSecrets(text: string, { secrets }: ProxyServer): string {
  return secrets.reduce((rest, secret) => rest.replaceAll(secret, "[proxy login]"), text);
}

export function proxyFor(url: URL, env: Environment): ProxyServer | null {
  const host = url.hostname.replace(/^\[|\]$|\.$/g, "");
  const port = url.port || (url.protocol === "https:" ? "443" : "80");
  const direct = `localhost 127.0.0.0/8 0.0.0.0 ::1 ${env.no_proxy ?? ""} ${env.NO_PROXY ?? ""}`;
  const names = [
    ...(url.protocol === "https:" ? ["https_proxy", "HTTPS_PROXY"] : []),
    "http_proxy",
    "HTTP_PROXY",
  ];
  const name = names.find((candidate) => env[candidate]?.trim());
  if (!name || direct.split(/[\s,;]+/).some((entry) => covers(entry.toLowerCase(), host, port))) return null;

  const given = env[name]?.trim() ?? "";
  const address = given.includes("://") ? given : `http://${given}`;
  const proxy = URL.canParse(address) ? new URL(address) : null;
  // A bare `/` or `#` in a password makes the login parse as the host, which would then be shown.
  if (
    !proxy ||
    !/^https?:$/.test(proxy.protocol) ||
    (proxy.pathname + proxy.search + proxy.hash).includes("@")
  ) {
    throw new Trouble("unreachable", `${name} is not the address of an HTTP or HTTPS proxy`, {
      nextStep:
        "Write it as http://HOST:PORT, with any login percent-encoded, or list the server in NO_PROXY.",
    });
  }
  const [user, password] = [proxy.username, proxy.password].map((part) => percentDecoded(part));
  const login = user ? `Basic ${Buffer.from(`${user}:${password}`).toString("base64")}` : undefined;
  const authorization = env.ASSAY_PROXY_AUTHORIZATION || login;
  const secrets = [authorization?.split(" ").at(-1), proxy.password, password || user];
  // Hiding a shorter one would garble the rest of a message.
  return {
    origin: proxy.origin,
    authorization,
    secrets: secrets.flatMap((s) => (s && s.length > 3 ? [s] : [])),
  };
}

/** An entry of `NO_PROXY` is `*`, a domain with its subdomains, an address or a range, and may name a port. */
function covers(entry: string, host: string, port: string): boolean {
  const [, name = entry, onlyPort = port] =
    /^\[(.+)\](?::(\d+))?$/.exec(entry) ?? /^([^:]+):(\d+)$/.exec(entry) ?? [];
  if (!name || onlyPort !== port) return false;
  const [address = "", bits] = name.split("/");
  if (!isIP(address)) return name === "*" || `.${host}`.endsWith(`.${name.replace(/^\*?\.?|\.$/g, "")}`);
  const [family, width] = isIP(address) === 6 ? (["ipv6", 128] as const) : (["ipv4", 32] as const);
  if (bits !== undefined && !(/^\d+$/.test(bits) && Number(bits) <= width)) return false;
  const range = new BlockList();
  range.addSubnet(address, Number(bits ?? width), family);
  return range.check(host, isIP(host) === 6 ? "ipv6" : "ipv4");
}

/** Kept, so that connections are used again and certificates are read once. */
const dispatchers = new Map<string, Dispatcher>();

async function dispatcherFor(proxy: ProxyServer | null, env: Environment): Promise<Dispatcher> {
  const trust = {
    files: [env.NODE_EXTRA_CA_CERTS, env.SSL_CERT_FILE].flatMap((file) => file || []),
    folders: env.SSL_CERT_DIR?.split(delimiter) ?? [],
    system: env.ASSAY_SYSTEM_CERTIFICATES !== "off",
  };
  const lenient = proxy && env.ASSAY_PROXY_STRICT_SSL === "off";
  const id = JSON.stringify([proxy, trust, lenient]);
  const known = dispatchers.get(id);
  if (known) return known;
  const { Agent, ProxyAgent } = await loadUndici();
  const tls = { secureContext: await trusting(trust), ...(lenient && { rejectUnauthorized: false }) };
  const dispatcher = proxy
    ? // Many proxies tunnel only to port 443, so plain HTTP is not tunnelled.
      new ProxyAgent({
        uri: proxy.origin,
        token: proxy.authorization,
        requestTls: tls,
        proxyTls: tls,
        proxyTunnel: false,
      })
    : new Agent({ connect: tls });
  dispatchers.set(id, dispatcher);
  return dispatcher;
}

/** Where Debian, Red Hat, SUSE and Alpine keep the system's certificates. */
const systemBundles = [
  "/etc/ssl/certs/ca-certificates.crt",
  "/etc/pki/tls/certs/ca-bundle.crt",
  "/etc/ssl/ca-bundle.pem",
  "/etc/ssl/cert.pem",
];

async function trusting({ files, folders, system }: { files: string[]; folders: string[]; system: boolean }) {
  const inFolder = async (folder: string) =>
    (await readdir(folder).catch(() => [])).map((name) => join(folder, name));
  const paths = [
    ...files,
    ...(await Promise.all(folders.map(inFolder))).flat(),
    ...(system ? systemBundles : []),
  ];
  const texts = await Promise.all(paths.map((path) => readFile(path, "utf8").catch(() => "")));
  const found = texts.flatMap(
    (text) => text.match(/-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g) ?? [],
  );
  // From 22.15, Node can read the stores of macOS and Windows.
  const tls: typeof nodeTls & { getCACertificates?(store: "system"): string[] } = nodeTls;
  const stored = (system && tls.getCACertificates?.("system")) || [];
  return tls.createSecureContext({ ca: [...new Set([...tls.rootCertificates, ...found, ...stored])] });
}
