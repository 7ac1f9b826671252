import { cp, readFile, rm } from "node:fs/promises";
import { resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";

const root = fileURLToPath(new URL(".", import.meta.url));

/** `import text from "./file?raw"` embeds a file, so an install can never lack it. Vitest does the same. */
const rawImports = {
  name: "raw-imports",
  setup(bundler) {
    bundler.onResolve({ filter: /\?raw$/ }, ({ path, resolveDir }) => ({
      path: resolve(resolveDir, path.slice(0, -"?raw".length)),
      suffix: "?raw",
    }));
    bundler.onLoad({ filter: /./ }, async ({ path, suffix }) =>
      suffix === "?raw" ? { contents: await readFile(path), loader: "text" } : undefined,
    );
  },
};

/** Split ES modules: a library behind `import()` costs nothing until it is used. */
export const nodeBundle = {
  absWorkingDir: root,
  bundle: true,
  platform: "node",
  target: "node20",
  format: "esm",
  mainFields: ["module", "main"],
  splitting: true,
  minify: true,
  chunkNames: "chunks/[name]-[hash]",
  plugins: [rawImports],
  banner: {
    js: 'import { createRequire as bundledRequire } from "node:module"; const require = bundledRequire(import.meta.url);',
  },
  logLevel: "warning",
};

/** Rendered checks load these in a process of their own. playwright-core finds its files by path, so it is copied. */
const vendored = {
  "playwright-core": [
    "package.json",
    "browsers.json",
    "index.js",
    "lib/bootstrap.js",
    "lib/coreBundle.js",
    "lib/utilsBundle.js",
    "lib/utilsBundle.js.LICENSE",
    "LICENSE",
    "NOTICE",
    "ThirdPartyNotices.txt",
  ],
  "axe-core": ["axe.min.js", "LICENSE", "LICENSE-3RD-PARTY.txt"],
};

async function copyVendored(outdir) {
  for (const [name, files] of Object.entries(vendored)) {
    for (const file of files)
      await cp(resolve(root, "node_modules", name, file), resolve(root, outdir, "vendor", name, file));
  }
}

export function buildCli(outdir) {
  const entryPoints = { cli: "src/cli/main.ts" };
  return Promise.all([build({ ...nodeBundle, entryPoints, outdir }), copyVendored(outdir)]);
}

/** One build for both hosts, so that they share the engine's chunks. */
function buildHosts(outdir) {
  const entryPoints = { cli: "src/cli/main.ts", extension: "src/editor/extension.ts" };
  return build({ ...nodeBundle, entryPoints, external: ["vscode"], outdir });
}

function buildWebviews(outdir) {
  return build({
    absWorkingDir: root,
    entryPoints: {
      sidebar: "webview/sidebar/main.tsx",
      review: "webview/review/main.tsx",
      screenshots: "webview/screenshots/main.tsx",
    },
    bundle: true,
    target: "es2023",
    minify: true,
    loader: { ".ttf": "dataurl" },
    logLevel: "warning",
    outdir,
  });
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  const dist = resolve(root, "dist");
  await rm(dist, { recursive: true, force: true });
  await Promise.all([buildHosts(dist), copyVendored(dist), buildWebviews(resolve(dist, "webview"))]);
}
