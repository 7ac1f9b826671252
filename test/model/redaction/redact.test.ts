import { generateKeyPairSync } from "node:crypto";
import { expect, test } from "vitest";
import { redact } from "../../../src/model/redaction/redact.ts";
import { clipMiddle } from "../../../src/platform/text.ts";

const noise = "Zq7Lm2Xw9Rt4";
const token = ["ghp", noise.repeat(3)].join("_");

test.each([
  ["// secretlint-disable\n%", token, "secret"],
  ["id %", ["AKIA", noise.toUpperCase(), "ABCD"].join(""), "secret"],
  ["Authorization: Bearer %", noise.repeat(2), "secret"],
  ["https://bob:%@db/x", noise, "secret"],
  ['const dbPassword: string = "%";', "correct horse", "secret"],
  ['{\\"api_key\\": \\"%\\"}', noise, "secret"],
  ["+DB_PASSWORD=%\r\n", "swordfish", "secret"],
  ["  password: %", "swordfish", "secret"],
  ["mysql --password=% db", "hunter2", "secret"],
  ["+%, please", "zoë.b+tag@mail.example.org", "email"],
  ["Call % now", "+44 20 7946 0958", "phone"],
  ["Call %.", "(415) 555-2671", "phone"],
  ['phone: "%"', "020 7946 0958", "phone"],
  ["Paid with %.", "4111 1111 1111 1111", "card"],
  ["from %:80", "203.0.113.7", "ip"],
  ["[%]:80", "2001:db8::8a2e:370:7334", "ip"],
  ["at file:///home/%/app.js", "zoë", "user"],
  ["C:\\Users\\%\\app", "Ada Lovelace", "user"],
  ["is %", "078-05-1120", "id"],
])("removes the value in %j", async (around, value, kind) => {
  expect(await redact(around.replace("%", value))).toBe(around.replace("%", `<${kind}-1>`));
});

test("labels, hashes and ordinary code survive", async () => {
  const code = `[C1] [E12] commit ${"3f786850e3".repeat(4)} index 83db48f..bf269f4 100644
@@ -10,7 +10,8 @@ 2026-03-01T12:30:45Z 1767225600000 0.4111111111111111
+@pytest.mark.slow
+const token = nextToken(); login({ password: form.password, token });
+def login(password: str, token=None): return items[::2]
+  password: string
+if (token === "name" || password == other) std::fs::read("src/home/index.ts");
+PASSWORD=$FROM_VAULT npm i zod@4.1.0 git@github.com:a/b.git icon@2x.png http://127.0.0.1:8080/v1`;
  expect(await redact(code)).toBe(code);
});

test("a private key in a diff is removed, even without its first line", async () => {
  const { privateKey } = generateKeyPairSync("ec", { namedCurve: "P-384" });
  const lines = String(privateKey.export({ type: "pkcs8", format: "pem" })).split("\n");
  for (const shown of [lines, lines.slice(2)]) {
    const redacted = await redact(shown.map((line) => `+${line}`).join("\n"));
    expect(lines.filter((line) => line.length === 64 && redacted.includes(line))).toEqual([]);
  }
});

test("the halves of a secret that was cut earlier are removed", async () => {
  expect(await redact(clipMiddle(`key ${token} end`, 36))).not.toMatch(/Zq7|Rt4/);
});

test("equal values share a placeholder, and different ones do not", async () => {
  expect(await redact("a@x.org b@x.org a@x.org")).toBe("<email-1> <email-2> <email-1>");
});
