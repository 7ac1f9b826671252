import { cp, mkdir, readFile, rm, writeFile } from "node:fs/promises";
import { basename, dirname, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { build, writeNotices } from "./.scripts/notices.mjs";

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

/** A plugin that puts `contents` in place of the modules whose paths match. */
const replacing = (name, filter, contents) => ({
  name,
  setup: (bundler) => bundler.onLoad({ filter }, () => ({ contents })),
});

/** secretlint's profiler keeps every mark, and searches them all for each new one. A long process would grind to a halt. */
const noProfiler = replacing(
  "no-profiler",
  /@secretlint[\\/]profiler[\\/]module[\\/]node\.js$/,
  "export const secretLintProfiler = { mark() {} }",
);

const unusedParts = [
  // Assay's messages are in English, which zod imports by itself.
  replacing("no-zod-locales", /zod[\\/]v4[\\/]locales[\\/]index\.js$/, "export {}"),
  // Only for sandbox-runtime's forged certificates. Assay's proxy never opens a TLS connection.
  replacing("no-forge", /node-forge[\\/]lib[\\/]index\.js$/, "export default { pki: {}, asn1: {} }"),
  // Half a megabyte of tables for raw-body, which Assay only ever asks for bytes.
  replacing("no-iconv", /raw-body[\\/]node_modules[\\/]iconv-lite[\\/]lib[\\/]index\.js$/, "export {}"),
  // It would start `which` before every command, to find a shell whose whole path Assay has given it.
  replacing(
    "no-which",
    /sandbox-runtime[\\/]dist[\\/]utils[\\/]which\.js$/,
    "export const whichSync = (path) => path",
  ),
];

/** The tokenizer's thread is built once, beside the chunks of both hosts. */
const sharedTokenizer = replacing(
  "shared-tokenizer",
  /tokenizer-thread\.mjs$/,
  'export const address = new URL("tokenizer-thread.js", import.meta.url).href',
);

/** Modules that take long to load, and that synchronous code needs only now and then, with their functions. */
const slowModules = [
  [/^string-width$/, ["default"]],
  [/\/user-config\.ts$/, ["readUserConfig", "ownAgentNamed"]],
  [/\/hosted\.ts$/, ["readHostedError"]],
];

/** Loads each of them on the first call of one of its functions. */
const loadOnFirstCall = {
  name: "load-on-first-call",
  setup(bundler) {
    for (const [filter, names] of slowModules) {
      bundler.onResolve({ filter, namespace: "file" }, ({ path, resolveDir }) => ({
        path,
        namespace: "first-call",
        pluginData: { names, resolveDir },
      }));
    }
    bundler.onLoad(
      { filter: /./, namespace: "first-call" },
      ({ path, pluginData: { names, resolveDir } }) => {
        const standIn = (name) =>
          `const _${name} = (...values) => require("${path}").${name}(...values); export { _${name} as ${name} };`;
        return { contents: names.map(standIn).join("\n"), resolveDir };
      },
    );
  },
};

const hostPlugins = [rawImports, noProfiler, ...unusedParts, sharedTokenizer];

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
  plugins: [rawImports, noProfiler],
  banner: {
    js: 'import { createRequire as bundledRequire } from "node:module"; const require = bundledRequire(import.meta.url);',
  },
  logLevel: "warning",
};

const grammars = ["javascript", "typescript", "tsx", "python", "go", "rust", "java", "bash"];

/** Copied, not bundled: they find their files by path, or a rendered check loads them in a process of its own. */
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
  "@vscode/tree-sitter-wasm": [
    "package.json",
    "LICENSE",
    "wasm/tree-sitter.js",
    "wasm/tree-sitter.wasm",
    ...grammars.map((name) => `wasm/tree-sitter-${name}.wasm`),
  ],
};

async function copyVendored(outdir) {
  for (const [name, files] of Object.entries(vendored)) {
    for (const file of files)
      await cp(resolve(root, "node_modules", name, file), resolve(root, outdir, "vendor", name, file));
  }
}

/**
 * Large libraries that many commands never use. Each row becomes a script of its own, so that those commands do not
 * read it. It has its own copy of what it depends on, zod included.
 */
const librariesApart = {
  acp: ["@agentclientprotocol/sdk"],
  anthropic: ["@ai-sdk/anthropic"],
  chat: ["@ai-sdk/openai-compatible"],
  execa: ["execa"],
  git: ["simple-git"],
  google: ["@ai-sdk/google"],
  mcp: ["server/index.js", "server/stdio.js", "server/streamableHttp.js", "types.js"].map(
    (file) => `@modelcontextprotocol/sdk/${file}`,
  ),
  openai: ["@ai-sdk/openai"],
  phones: ["libphonenumber-js"],
  prices: ["@pydantic/genai-prices"],
  secrets: ["@secretlint/core", "@secretlint/secretlint-rule-preset-recommend"],
  undici: ["undici"],
};

/** A script whose code `src/launcher.ts` can cache. A module behind `import()` still runs on first use. */
async function buildScript(outdir, name, options) {
  const { outputFiles } = await build({
    ...nodeBundle,
    entryNames: `chunks/${name}-[hash]`,
    format: "cjs",
    splitting: false,
    // Without templates, only regular expressions are left with characters beyond ASCII.
    supported: { "dynamic-import": false, "template-literal": false },
    define: { "import.meta.url": "scriptUrl" },
    banner: {
      js: '(function (require, scriptUrl, module) { "use strict";',
    },
    footer: { js: "})" },
    write: false,
    outdir,
    ...options,
  });
  const [{ path, text }] = outputFiles;
  // ASCII needs no decoding, and takes half the memory.
  const escaped = (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`;
  await mkdir(dirname(path), { recursive: true });
  await writeFile(path, text.replace(/[\u0080-\uffff]/g, escaped));
  return `chunks/${basename(path)}`;
}

async function buildCliScript(outdir) {
  const scripts = new Map();
  for (const [name, modules] of Object.entries(librariesApart)) {
    const contents = modules.map((module) => `export * from "${module}";`).join("\n");
    const options = { stdin: { contents, resolveDir: root }, plugins: hostPlugins };
    const script = await buildScript(outdir, name, options);
    for (const module of modules) scripts.set(module, script);
  }
  const apart = {
    name: "libraries-apart",
    setup: (bundler) =>
      bundler.onResolve({ filter: new RegExp(`^(${[...scripts.keys()].join("|")})$`) }, ({ path }) => ({
        path: scripts.get(path),
        external: true,
      })),
  };
  const plugins = [apart, loadOnFirstCall, ...hostPlugins];
  return buildScript(outdir, "cli", { entryPoints: ["src/cli/main.ts"], plugins });
}

async function buildLauncher(outdir) {
  const script = await buildCliScript(outdir);
  await build({
    ...nodeBundle,
    entryPoints: { cli: "src/launcher.ts" },
    // An ES module all the same: `require` spares it the lazy parts of Node's modules, which `import` loads.
    format: "cjs",
    splitting: false,
    define: { SCRIPT: JSON.stringify(script), "import.meta.url": "launcherUrl" },
    banner: { js: `#!/usr/bin/env node\n${nodeBundle.banner.js} const launcherUrl = import.meta.url;` },
    outdir,
  });
}

export function buildCli(outdir) {
  const entryPoints = { "chunks/tokenizer-thread": "src/model/tokenizer-thread.mjs" };
  return Promise.all([
    buildLauncher(outdir),
    build({ ...nodeBundle, entryPoints, outdir }),
    copyVendored(outdir),
  ]);
}

/** Cursor offers `vscode` only to `require`, which the banner gives to each chunk. */
const requiredVscode = {
  name: "required-vscode",
  setup(bundler) {
    bundler.onResolve({ filter: /^vscode$/ }, ({ path, kind }) =>
      kind === "require-call" ? { path, external: true } : { path, namespace: "required" },
    );
    bundler.onLoad({ filter: /./, namespace: "required" }, () => ({
      contents: 'module.exports = require("vscode")',
    }));
  },
};

async function buildExtension(outdir) {
  const entryPoints = { extension: "src/editor/extension.ts", engine: "src/editor/engine-process/main.ts" };
  // By this name, .npmignore keeps them out of the CLI's tarball.
  const chunkNames = "chunks/editor-[name]-[hash]";
  await build({ ...nodeBundle, entryPoints, chunkNames, plugins: [requiredVscode, ...hostPlugins], outdir });
  await cp(resolve(root, "src/editor/entry.cjs"), resolve(outdir, "extension.cjs"));
}

export function buildWebviews(outdir) {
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
  await Promise.all([buildCli(dist), buildExtension(dist), buildWebviews(resolve(dist, "webview"))]);
  await writeNotices(dist, Object.keys(vendored));
}
