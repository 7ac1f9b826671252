import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { chmodSync, mkdtempSync, rmSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { execa } from "execa";
import { describe, expect, onTestFinished, vi } from "vitest";
import { sandboxScene, sandboxTestWith } from "../support/sandbox.ts";

const projects = {
  npm: {
    probe: "npm -v",
    line: "npm install && npm test",
    files: {
      "package.json":
        '{ "dependencies": { "ms": "2.1.3" }, "scripts": { "test": "node -p \\"require(\'ms\')(\'1s\')\\"" } }',
    },
    shows: /^1000$/m,
  },
  Python: {
    probe: "python3 -m ensurepip --version",
    line: "python3 -m venv .venv && .venv/bin/pip install six==1.16.0 && .venv/bin/python -m unittest",
    files: {
      "test_a.py":
        "import six, unittest\nclass T(unittest.TestCase):\n  def test_a(self): self.assertTrue(six.PY3)\n",
    },
    shows: /Ran 1 test/,
  },
  Go: {
    probe: "go version",
    line: "go mod tidy && go test ./...",
    files: {
      "go.mod": "module a\n\ngo 1.19\n\nrequire github.com/google/uuid v1.6.0\n",
      "a_test.go":
        'package a\nimport ("testing"; "github.com/google/uuid")\nfunc TestA(t *testing.T) { if len(uuid.NewString()) != 36 { t.Fail() } }\n',
    },
    shows: /^ok\s+a/m,
  },
  Cargo: {
    probe: "cargo -V",
    line: "cargo test",
    files: {
      "Cargo.toml":
        '[package]\nname = "a"\nversion = "0.1.0"\nedition = "2021"\n[dependencies]\nitoa = "=1.0.11"\n',
      "src/lib.rs": '#[test]\nfn a() { assert_eq!(itoa::Buffer::new().format(7), "7"); }\n',
    },
    shows: /1 passed/,
  },
  Maven: {
    probe: "mvn -v",
    line: "mvn -B test",
    files: {
      "pom.xml": `<project><modelVersion>4.0.0</modelVersion><groupId>a</groupId><artifactId>a</artifactId><version>1</version>
<properties><maven.compiler.source>8</maven.compiler.source><maven.compiler.target>8</maven.compiler.target></properties>
<dependencies><dependency><groupId>junit</groupId><artifactId>junit</artifactId><version>4.13.2</version></dependency></dependencies></project>`,
      "src/test/java/ATest.java":
        'public class ATest { @org.junit.Test public void a() throws Exception { java.io.File.createTempFile("abc", null); } }',
    },
    shows: /Tests run: 1, Failures: 0, Errors: 0/,
  },
};

describe("with the package registries", () => {
  for (const [name, { probe, line, files, shows }] of Object.entries(projects)) {
    sandboxTestWith(probe)(`${name}: a project installs a dependency and passes its test`, async () => {
      const { run } = await sandboxScene(files, "verifier");
      expect(await run(line)).toMatchObject({
        exitCode: 0,
        output: expect.stringMatching(shows),
        deniedHosts: [],
      });
    });
  }
});

sandboxTestWith("initdb -V", "psql -V")(
  "psql reaches a PostgreSQL on loopback only through `reach`",
  async () => {
    const port = await startPostgres();
    const { run } = await sandboxScene({}, "verifier");
    const query = `psql -h localhost -p ${port} -U test -At -c "select 6 * 7" postgres`;
    expect((await run(query, { reach: [`localhost:${port}`] })).output).toBe("42\n");
    expect((await run(query)).output).toContain("Connection refused");
  },
);

async function startPostgres(): Promise<number> {
  const folder = mkdtempSync(join(tmpdir(), "assay-postgres-"));
  chmodSync(folder, 0o777);
  // PostgreSQL refuses to run as root.
  const options = { cwd: folder, ...(process.getuid() === 0 && { uid: 65534, gid: 65534 }) };
  execFileSync("initdb", ["-D", "data", "-U", "test", "-A", "trust", "--no-sync"], {
    ...options,
    stdio: "pipe",
  });
  const spare = createServer().listen(0, "127.0.0.1");
  await once(spare, "listening");
  const { port } = spare.address() as AddressInfo;
  await once(spare.close(), "close");
  const server = execa("postgres", ["-D", "data", "-h", "127.0.0.1", "-p", `${port}`, "-k", ""], {
    ...options,
    reject: false,
  });
  onTestFinished(async () => {
    server.kill("SIGINT");
    await server;
    rmSync(folder, { recursive: true });
  });
  await vi.waitFor(
    () => execa("psql", ["-h", "127.0.0.1", "-p", `${port}`, "-U", "test", "-c", "", "postgres"]),
    60_000,
  );
  return port;
}

sandboxTestWith("chromium --version")("Chromium starts with its default profile", async () => {
  const { run } = await sandboxScene({ "page.html": "<script>document.write(6 * 7)</script>" });
  expect((await run("chromium --headless --no-sandbox --dump-dom page.html")).output).toContain("42</body>");
});
