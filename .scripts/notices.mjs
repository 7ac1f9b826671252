import { readdir, readFile, writeFile } from "node:fs/promises";
import { join, resolve } from "node:path";
import * as esbuild from "esbuild";
import { root } from "./prepare.mjs";

const packageFolder = /^.*node_modules\/(@[^/]+\/)?[^/]+/;
const licenceFile = /^(licen[cs]e|copying|notice|third-?party-?notices)/i;
const heading = `Assay includes the packages below, whole or in part. Those in dist/vendor are unchanged, and the others are
bundled and minified. The source of each is in the npm package of that name and version.`;

/** What a package has compiled into it, and does not name in its own licence file. */
const compiledIn = {
  "@vscode/tree-sitter-wasm": `Its WebAssembly files are built from these projects, each under the MIT licence above:
tree-sitter, Copyright (c) 2018 Max Brunsfeld
tree-sitter-bash and tree-sitter-typescript, Copyright (c) 2017 Max Brunsfeld
tree-sitter-go and tree-sitter-javascript, Copyright (c) 2014 Max Brunsfeld
tree-sitter-java, Copyright (c) 2017 Ayman Nadeem
tree-sitter-python, Copyright (c) 2016 Max Brunsfeld
tree-sitter-rust, Copyright (c) 2017 Maxim Sokolov`,
};

const bundledFolders = new Set();

/** esbuild's `build`, which also notes each package that it takes code from. */
export async function build(options) {
  const result = await esbuild.build({ ...options, metafile: true });
  for (const { inputs } of Object.values(result.metafile.outputs)) {
    for (const [path, { bytesInOutput }] of Object.entries(inputs)) {
      const folder = path.match(packageFolder)?.[0];
      if (folder && bytesInOutput > 0) bundledFolders.add(folder);
    }
  }
  return result;
}

/** Writes the licences of what the builds so far have bundled, and of the `copied` packages. */
export async function writeNotices(outdir, copied) {
  const folders = [...bundledFolders, ...copied.map((name) => join("node_modules", name))];
  const notices = new Set(await Promise.all(folders.map((folder) => noticeOf(resolve(root, folder)))));
  const text = [heading, ...[...notices].sort()].join(`\n\n${"=".repeat(80)}\n`);
  await writeFile(join(outdir, "THIRD-PARTY-NOTICES.txt"), `${text}\n`);
}

async function noticeOf(folder) {
  const read = async (file) => (await readFile(join(folder, file), "utf8")).trim();
  const { name, version, license, author, repository } = JSON.parse(await read("package.json"));
  const entries = await readdir(folder, { withFileTypes: true });
  const files = entries.filter((entry) => entry.isFile() && licenceFile.test(entry.name));
  const texts = await Promise.all(files.map((file) => read(file.name)));
  if (!license && texts.length === 0) throw new Error(`${name} names no licence, so it cannot be bundled.`);
  const facts = [
    `${name} ${version} (${license ?? "see below"})`,
    author?.name ?? author,
    repository?.url ?? repository,
  ];
  return [facts.filter(Boolean).join("\n"), ...texts, compiledIn[name]].filter(Boolean).join("\n\n");
}
