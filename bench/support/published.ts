import { cpSync, existsSync, mkdirSync, readdirSync, renameSync, rmSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { execa } from "execa";
import { z } from "zod";
import { scratchFolder, writeFiles } from "../../test/support/scratch.ts";

export type Registry = "npm" | "pypi" | "crates" | "go";

/** Works in the empty folder `cwd`, and returns the folder that holds the version's files. */
type Download = (name: string, version: string, cwd: string) => Promise<string>;

const cargoMetadataSchema = z.object({
  packages: z.array(z.object({ name: z.string(), version: z.string(), manifest_path: z.string() })),
});

const downloads: Record<Registry, Download> = {
  async npm(name, version, cwd) {
    await execa("npm", ["pack", "--silent", `${name}@${version}`], { cwd });
    return unpackOnlyArchive(cwd);
  },
  async pypi(name, version, cwd) {
    const sourceOnly = ["--no-deps", "--no-binary", name];
    await execa("python3", ["-m", "pip", "download", ...sourceOnly, `${name}==${version}`], { cwd });
    return unpackOnlyArchive(cwd);
  },
  async crates(name, version, cwd) {
    writeFiles(cwd, {
      "Cargo.toml": `[package]\nname = "download"\nedition = "2021"\n[dependencies]\n${name} = "=${version}"\n`,
      "src/lib.rs": "",
    });
    const { stdout } = await execa("cargo", ["metadata", "--format-version", "1"], { cwd });
    const { packages } = cargoMetadataSchema.parse(JSON.parse(stdout));
    const crate = packages.find((each) => each.name === name && each.version === version);
    if (!crate) throw new Error(`Cargo did not download ${name} ${version}.`);
    return dirname(crate.manifest_path);
  },
  async go(name, version, cwd) {
    const words = ["mod", "download", "-json", "-modcacherw", `${name}@v${version}`];
    const { stdout } = await execa("go", words, { cwd, env: { GOMODCACHE: join(cwd, "modules") } });
    return z.object({ Dir: z.string() }).parse(JSON.parse(stdout)).Dir;
  },
};

async function unpackOnlyArchive(cwd: string): Promise<string> {
  const [archive = ""] = readdirSync(cwd);
  mkdirSync(join(cwd, "files"));
  await execa("tar", ["-xzf", archive, "-C", "files", "--strip-components=1"], { cwd });
  return join(cwd, "files");
}

/** The folder of a published version's files, fetched once with the registry's own client. Do not write in it. */
export async function publishedFiles(registry: Registry, name: string, version: string): Promise<string> {
  const folder = resolve(".cache", "releases", registry, `${name.replaceAll("/", "+")}@${version}`);
  if (existsSync(folder)) return folder;
  const downloaded = await downloads[registry](name, version, scratchFolder("download"));
  // An interrupted copy must not pass for a whole one.
  const partial = `${folder}.partial`;
  rmSync(partial, { recursive: true, force: true });
  cpSync(downloaded, partial, { recursive: true });
  renameSync(partial, folder);
  return folder;
}
