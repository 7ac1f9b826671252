import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { createServer } from "node:https";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterEach, beforeEach, expect, onTestFinished, test, vi } from "vitest";
import { withProxySettings } from "../../../src/editor/engine-process/client.ts";
import { proxyFor } from "../../../src/model/http/exchange.ts";
import { openModel } from "../../../src/model/open.ts";
import { companyProxy, listening } from "../../support/company-proxy.ts";
import { proxied } from "../proxy/scenario.ts";
import { access, chunk, request, served, streams } from "../scenario.ts";

const hi = streams(chunk({ content: "Hi" }, "stop"));
const saidHi = { message: { text: "Hi" } };
const id = "openai-compatible/m";
const send = async (baseUrl: string) => (await openModel({ id, baseUrl }, access)).send(request());

function setEnv(env: NodeJS.ProcessEnv) {
  for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value);
}
beforeEach(() => {
  for (const name of Object.keys(process.env)) if (/_proxy$/i.test(name)) vi.stubEnv(name, undefined);
});
afterEach(() => vi.unstubAllEnvs());

async function companyServer() {
  const folder = mkdtempSync(join(tmpdir(), "assay-tls-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const [key, certificate] = [join(folder, "key"), join(folder, "certificate.pem")];
  const shape = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -subj /CN=model.test";
  const names = "subjectAltName=DNS:model.test,IP:127.0.0.1";
  execFileSync("openssl", [...shape.split(" "), "-addext", names, "-keyout", key, "-out", certificate], {
    stdio: "ignore",
  });
  const server = createServer({ key: readFileSync(key), cert: readFileSync(certificate) }, (_, response) =>
    hi(response),
  );
  const port = await listening(server);
  return { certificate, folder, port, baseUrl: `https://model.test:${port}/v1` };
}

test.each([
  ["HTTPS_PROXY", "NODE_EXTRA_CA_CERTS"],
  ["https_proxy", "SSL_CERT_FILE"],
])("%s and %s carry Assay's calls and those that it forwards", async (proxyVariable, certificateVariable) => {
  const [proxy, { certificate, port, baseUrl }] = await Promise.all([
    companyProxy("me:p@ss"),
    companyServer(),
  ]);
  setEnv({ [proxyVariable]: `http://me:p%40ss@${proxy.address}`, [certificateVariable]: certificate });
  expect(await send(baseUrl)).toMatchObject(saidHi);
  expect((await (await proxied(id, baseUrl)).ask()).text).toContain("Hi");
  expect(proxy.asked).toContain(`CONNECT model.test:${port}`);
});

test("a certificate is refused until it is trusted, with no proxy too", async () => {
  const { folder, port } = await companyServer();
  const baseUrl = `https://127.0.0.1:${port}/v1`;
  expect(await send(baseUrl)).toMatchObject({ message: expect.stringContaining("NODE_EXTRA_CA_CERTS") });
  setEnv({ SSL_CERT_DIR: folder });
  expect(await send(baseUrl)).toMatchObject(saidHi);
});

test("the editor's settings give the login, and can waive the check of certificates", async () => {
  const [proxy, { baseUrl }] = await Promise.all([companyProxy("me:pass"), companyServer()]);
  const http = { proxy: proxy.address, proxyAuthorization: `Basic ${btoa("me:pass")}` };
  setEnv(withProxySettings({}, http));
  expect(await send(baseUrl)).toMatchObject({ message: expect.stringContaining("self-signed") });
  setEnv(withProxySettings({}, { ...http, proxyStrictSSL: false }));
  expect(await send(baseUrl)).toMatchObject(saidHi);
});

test("the editor's proxy outranks the environment's, and its login stays out of what commands inherit", () => {
  const inherited = { https_proxy: "http://old.test" };
  const env = withProxySettings(inherited, { proxy: "http://me:pass@new.test:1", noProxy: ["*.corp.test"] });
  expect(env).toMatchObject({ https_proxy: "http://new.test:1", HTTP_PROXY: "http://new.test:1" });
  expect(proxyFor(new URL("https://a.corp.test"), env)).toBeNull();
  expect(withProxySettings(inherited, { proxy: "http://new.test", proxySupport: "off" })).toEqual(inherited);
  expect(withProxySettings(inherited, { proxy: "", proxyAuthorization: null })).toEqual(inherited);
});

test("plain HTTP goes through HTTP_PROXY, but loopback never does", async () => {
  const [proxy, { baseUrl }] = await Promise.all([companyProxy(), served(id, hi)]);
  setEnv({ HTTP_PROXY: proxy.address });
  const named = baseUrl.replace("127.0.0.1", "model.test");
  expect([await send(baseUrl), await send(named)]).toMatchObject([saidHi, saidHi]);
  expect(proxy.asked).toEqual([`POST ${named}/chat/completions`]);
});

test.each([
  ["http://me:wrong-secret@PROXY", "https://model.test", "valid login"],
  ["http://me:wrong-secret@PROXY", "http://model.test", "valid login"],
  ["http://me:secret@PROXY", "https://other.test", "403"],
  ["http://me:secret@PROXY", "http://other.test", "Refused"],
  ["http://me:1/secret@PROXY", "https://model.test", "percent-encoded"],
  ["socks5://me:secret@PROXY", "https://model.test", "HTTP or HTTPS proxy"],
])("%s on the way to %s fails without showing the login", async (address, baseUrl, words) => {
  const proxy = await companyProxy("me:secret");
  setEnv({ HTTP_PROXY: address.replace("PROXY", proxy.address) });
  const failure = JSON.stringify(await send(baseUrl));
  expect(failure).toContain(words);
  expect(failure).not.toMatch(/secret|bWU6/);
});

test.each([
  ["https://a.corp.test", "corp.test", true],
  ["https://corp.test", "x.test, .CORP.test", true],
  ["https://a.corp.test", "*.corp.test:443", true],
  ["https://a.corp.test", "*", true],
  ["http://192.0.2.7:8080", "192.0.2.0/24", true],
  ["http://[2001:db8::1]:8080", "[2001:db8::1]:8080", true],
  ["http://localhost:1", "", true],
  ["http://127.1.2.3", "", true],
  ["http://[::1]:1", "", true],
  ["https://notcorp.test", "corp.test", false],
  ["https://corp.test", "corp.test:8443", false],
  ["http://192.0.2.7", "192.0.2.128/25,192.0.2.0/99", false],
])("%s with NO_PROXY=%s is direct: %s", (url, list, direct) => {
  for (const name of ["NO_PROXY", "no_proxy"]) {
    expect(proxyFor(new URL(url), { http_proxy: "proxy.test", [name]: list }) === null).toBe(direct);
  }
});
