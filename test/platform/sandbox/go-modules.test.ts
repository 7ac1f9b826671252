import { once } from "node:events";
import { createServer, type RequestListener } from "node:http";
import type { AddressInfo } from "node:net";
import { expect, onTestFinished, test } from "vitest";
import { goProxyThrough, serveGoModules } from "../../../src/platform/sandbox/go-modules.ts";

async function listening(answer: RequestListener) {
  const seen: string[] = [];
  const server = createServer((request, response) => {
    seen.push(`${request.method} ${request.url} ${request.headers["x-note"] ?? ""}`.trim());
    answer(request, response);
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  return { server, seen, origin: `http://127.0.0.1:${(server.address() as AddressInfo).port}` };
}

async function hosts() {
  const storage = await listening((_, response) => response.end("archive"));
  const elsewhere = await listening((_, response) => response.end("other"));
  const proxy = await listening(({ url = "" }, response) => {
    const { origin } = url.includes("stray") ? elsewhere : storage;
    response.writeHead(302, { location: `${origin}/bucket/a.zip?signed` }).end();
  });
  const own = await listening((_, response) => response.end("as before"));
  serveGoModules(own.server, { proxy: proxy.origin, storage: storage.origin });
  return { storage, elsewhere, proxy, own, modules: `${own.origin}/go-modules` };
}

test("a module comes from the proxy's storage, which hears nothing of the command's", async () => {
  const { storage, proxy, own, modules } = await hosts();
  const answer = await fetch(`${modules}/example.com/%21a/@v/v1.0.0.zip`, { headers: { "x-note": "mine" } });
  expect(await answer.text()).toBe("archive");
  expect(proxy.seen).toEqual(["GET /example.com/!a/@v/v1.0.0.zip"]);
  expect(storage.seen).toEqual(["GET /bucket/a.zip?signed"]);
  expect(await (await fetch(`${own.origin}/other`)).text()).toBe("as before");
});

test("nothing but the download of an archive is passed on, and no other redirect is followed", async () => {
  const { storage, elsewhere, proxy, modules } = await hosts();
  const answers = await Promise.all([
    fetch(`${modules}/example.com/a/@v/v1.0.0.zip`, { method: "PUT", body: "data" }),
    fetch(`${modules}/example.com/a/@v/v1.0.0.zip?data`),
    fetch(`${modules}/bucket/file`),
    fetch(`${modules}/example.com/stray/@v/v1.0.0.zip`),
  ]);
  expect(answers.map(({ status }) => status)).toEqual([404, 404, 404, 404]);
  expect(proxy.seen).toEqual(["GET /example.com/stray/@v/v1.0.0.zip"]);
  expect([...storage.seen, ...elsewhere.seen]).toEqual([]);
});

test.each([
  [undefined, "http://127.0.0.1:1/go-modules|https://proxy.golang.org,direct"],
  ["https://a.test,proxy.golang.org", "https://a.test,http://127.0.0.1:1/go-modules|proxy.golang.org"],
  ["https://mirror.test,direct", undefined],
  ["off", undefined],
])("GOPROXY=%s", (setting, expected) => expect(goProxyThrough(1, setting)).toBe(expected));
