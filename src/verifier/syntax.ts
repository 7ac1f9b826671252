import { createRequire } from "node:module";
import { join } from "node:path";
import type * as TreeSitter from "@vscode/tree-sitter-wasm";
import { flagHolder } from "../platform/v8-flags.ts";
import { libraryFolder } from "./render/libraries.ts";

export type SyntaxNode = TreeSitter.Node;

/** The build copies these grammars, by the list in `esbuild.mjs`. */
const grammars = Object.entries({
  javascript: /\.[cm]?jsx?$/,
  typescript: /\.[cm]?ts$/,
  tsx: /\.[cm]?tsx$/,
  python: /\.py$/,
  go: /\.go$/,
  rust: /\.rs$/,
  java: /\.java$/,
  bash: /\.(sh|bash|zsh|bats)$/,
});

/** V8 would spend over a second optimising one grammar, and the process could not exit until it was done. */
const holdOptimiser = flagHolder(
  "--no-wasm-dynamic-tiering --no-wasm-tier-up",
  "--wasm-dynamic-tiering --wasm-tier-up",
);

let runtime: Promise<typeof TreeSitter> | undefined;
const loading = new Map<string, Promise<void>>();
const parsers = new Map<string, TreeSitter.Parser>();

export function grammarOf(path: string): string | undefined {
  return grammars.find(([, extension]) => extension.test(path))?.[0];
}

/** Makes `readTree` ready for these files. The runtime and each grammar load once, and only when a file needs them. */
export async function loadGrammars(paths: string[]): Promise<void> {
  const names = new Set(paths.flatMap((path) => grammarOf(path) ?? []));
  for (const name of names) if (!loading.has(name)) loading.set(name, load(name));
  await Promise.all([...names].map((name) => loading.get(name)));
}

/**
 * What `read` makes of a file's syntax tree, or undefined when its language has no grammar. The tree is freed when
 * `read` returns, so no node may outlive it. Offsets are those of `text`. Broken text gives a tree with `hasError`.
 */
export function readTree<T>(path: string, text: string, read: (root: SyntaxNode) => T): T | undefined {
  const name = grammarOf(path);
  if (name === undefined) return undefined;
  const release = holdOptimiser();
  let tree: TreeSitter.Tree | null | undefined;
  try {
    tree = parsers.get(name)?.parse(text);
    if (!tree) throw new Error(`${path} was parsed before its grammar was loaded.`);
    return read(tree.rootNode);
  } finally {
    tree?.delete();
    release();
  }
}

/** The nodes of these types, in the order of the text. A keyword that is spelt like a type is not among them. */
export function nodesOf(root: SyntaxNode, ...types: string[]): SyntaxNode[] {
  return root.descendantsOfType(types).filter((node): node is SyntaxNode => node?.isNamed === true);
}

async function load(name: string): Promise<void> {
  const folder = join(libraryFolder("@vscode/tree-sitter-wasm"), "wasm");
  const library: typeof TreeSitter = createRequire(import.meta.url)(join(folder, "tree-sitter.js"));
  const release = holdOptimiser();
  try {
    runtime ??= library.Parser.init().then(() => library);
    const { Parser, Language } = await runtime;
    parsers.set(
      name,
      new Parser().setLanguage(await Language.load(join(folder, `tree-sitter-${name}.wasm`))),
    );
  } finally {
    release();
  }
}
