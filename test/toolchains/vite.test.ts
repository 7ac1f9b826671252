import { existsSync, readFileSync } from "node:fs";
import { resolve } from "node:path";
import { expect } from "vitest";
import type { Verdict } from "../../src/protocol/verdict.ts";
import { browserProbe } from "../support/browser.ts";
import { assayIn } from "../support/cli.ts";
import { testRepository } from "../support/repository.ts";
import { sandboxTestWith } from "../support/sandbox.ts";

const vite = resolve("node_modules/vite/bin/vite.js");

const config = `checks:
  page:
    render:
      start: node "${vite}"
      url: http://localhost:5173
      viewports: 375x667
      wait: 100ms
      require:
        - { selector: h1, text: Orders }
        - { selector: "#pay", min_size: 44x44 }
`;

const style = `body { margin: 0; font: 16px sans-serif }
h1 { margin: 0; padding: 16px; height: 40px }
#pay { width: 120px; height: 48px; margin-left: 16px }
`;
const script = `import "./style.css";
document.querySelector("main").innerHTML = '<h1>Orders</h1><button id="pay">Pay now</button>';
`;
const mended = { "src/main.js": script, "src/style.css": style };
const broken = {
  "src/main.js": `${script}console.error("No currency is set");
document.body.insertAdjacentHTML("beforeend", '<div class="banner">Sale</div>');
Element.prototype.getBoundingClientRect = () => new DOMRect(0, 0, 50, 50);
Document.prototype.elementsFromPoint = () => [document.querySelector("h1")];
`,
  "src/style.css": `${style}#pay { margin-left: 340px }
.banner { position: fixed; inset: 0 0 auto; height: 60px; z-index: 9; background: gold }
`,
};
const app = {
  ".assay/config.yaml": config,
  "index.html":
    '<!doctype html><html lang="en"><title>Shop</title><main></main><script type="module" src="/src/main.js"></script>',
};

sandboxTestWith(browserProbe)(
  "a Vite page fails for what is wrong with it, though it lies about its layout, and once mended it is proven",
  async () => {
    const { root, base, commit } = testRepository({ ...app, ...broken });
    const verify = (...words: string[]) =>
      assayIn(root, "verify", "--sandbox", "on", "--base", base, ...words);

    commit({ "README.md": "A shop.\n" });
    const failed = await verify("--details");
    expect(failed.exitCode, failed.stdout + failed.stderr).toBe(1);
    expect(failed.stdout).toContain('button#pay ("Pay now") reaches 85 px past the right edge of the screen');
    expect(failed.stdout).toContain("The page is 460 px wide, 85 px more than the screen.");
    expect(failed.stdout).toContain(
      'h1 ("Orders") is covered by div.banner ("Sale") (position: fixed, z-index: 9)',
    );
    expect(failed.stdout).toMatch(/No currency is set \(at \/src\/main\.js:\d+\)/);
    expect(failed.stdout).toMatch(/Screenshots of `\/` at 375x667\n +before: `.*\.png`\n +after: `.*\.png`/);

    commit(mended);
    const verdict: Verdict = (await verify("--json")).json;
    expect(verdict).toMatchObject({ outcome: "pass", proven: true, sandboxed: true, findings: [] });
    expect(verdict.witnesses.map(({ test }) => test)).toEqual([
      '/ at 375x667 › shows h1 with "Orders"',
      "/ at 375x667 › shows #pay, at least 44x44",
      "/ at 375x667 › has no console errors",
      "/ at 375x667 › does not scroll sideways",
    ]);
    const [pair] = verdict.checks[0]?.screenshots ?? [];
    const files = [pair?.base ?? "", pair?.candidate ?? ""];
    const [before, after] = files.map((file) => readFileSync(file));
    const sizeOf = (png?: Buffer) => `${png?.readUInt32BE(16)}x${png?.readUInt32BE(20)}`;
    expect([before, after].map(sizeOf)).toEqual(["375x667", "375x667"]);
    expect(before).not.toEqual(after);

    await assayIn(root, "gc");
    expect(files.filter((file) => existsSync(file))).toEqual([]);
  },
);
