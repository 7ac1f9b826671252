import { existsSync, realpathSync } from "node:fs";
import { delimiter, dirname, join, resolve } from "node:path";
import { createVSIX } from "@vscode/vsce";
import { execa } from "execa";
import type { TestProject } from "vitest/node";
import { isolateEnvironment, removeScratch, scratchFolder, writeFiles } from "../../support/scratch.ts";

declare module "vitest" {
  interface ProvidedContext {
    editorUrl: string;
    editorHome: string;
  }
}

export function findOnPath(...names: string[]): string | undefined {
  const folders = (process.env.PATH ?? "").split(delimiter);
  return names.flatMap((name) => folders.map((folder) => join(folder, name))).find(existsSync);
}

function codeServerCommand(): [string, ...string[]] {
  const onPath = findOnPath("code-server");
  const prefix = process.env.ASSAY_TEST_CODE_SERVER || (onPath && dirname(dirname(realpathSync(onPath))));
  // conda-forge's wrapper script takes the first `node` on PATH, which may be too old.
  const entry = prefix && join(prefix, "share/code-server/out/node/entry.js");
  if (entry && existsSync(entry)) return [join(prefix, "bin/node"), entry];
  const program = prefix && join(prefix, "bin/code-server");
  if (program && existsSync(program)) return [program];
  throw new Error(
    "The editor tests need code-server. Install it with `micromamba create -y -p DIR -c conda-forge code-server` " +
      "and set ASSAY_TEST_CODE_SERVER=DIR, or put `code-server` on PATH.",
  );
}

const settings = {
  "workbench.startupEditor": "none",
  "workbench.secondarySideBar.defaultVisibility": "hidden",
  "window.autoDetectColorScheme": true,
  "git.openRepositoryInParentFolders": "never",
  // Built-in extensions ignore `--disable-telemetry`.
  "telemetry.telemetryLevel": "off",
  "npm.fetchOnlinePackageInfo": false,
  "remote.autoForwardPorts": false,
  // Each window that shows a script would start two language servers, and ask npm for types.
  "typescript.tsserver.useSyntaxServer": "always",
  "typescript.disableAutomaticTypeAcquisition": true,
};

interface EditorOptions {
  /** Folders of extensions to pack and install beside Assay. */
  extensions: string[];
  userSettings?: Record<string, unknown>;
  env?: Record<string, string>;
  /** Otherwise every folder is trusted. */
  asksForTrust?: boolean;
}

/** A new code-server with the packed extension installed, and nothing remembered. */
export async function startEditor({ extensions, userSettings, env, asksForTrust }: EditorOptions) {
  const [program, ...entry] = codeServerCommand();
  const home = scratchFolder("editor");
  writeFiles(home, {
    "config.yaml": "auth: none\n",
    "data/User/settings.json": JSON.stringify({ ...settings, ...userSettings }),
  });
  const folders = [
    ...["--config", join(home, "config.yaml")],
    ...["--user-data-dir", join(home, "data")],
    ...["--extensions-dir", join(home, "extensions")],
  ];
  const codeServer = (...args: string[]) =>
    execa(program, [...entry, ...folders, ...args], { env: { ...env, EXTENSIONS_GALLERY: "{}" } });

  const packages = [resolve("assay.vsix")];
  for (const extension of extensions) {
    const packagePath = join(home, `${packages.length}.vsix`);
    await createVSIX({
      cwd: resolve(extension),
      packagePath,
      dependencies: false,
      allowMissingRepository: true,
      skipLicense: true,
    });
    packages.push(packagePath);
  }
  await codeServer(...packages.flatMap((path) => ["--install-extension", path]));

  const server = codeServer(
    ...["--bind-addr", "127.0.0.1:0"],
    ...["--disable-telemetry", "--disable-update-check", "--disable-proxy"],
    ...(asksForTrust ? [] : ["--disable-workspace-trust"]),
  );
  const url = await new Promise<string>((found, failed) => {
    server.stdout.on("data", (chunk) => {
      const address = /listening on (http:\/\/127\.0\.0\.1:\d+)/.exec(String(chunk))?.[1];
      if (address) found(address);
    });
    server.catch(failed);
  });
  const stop = async () => {
    server.kill();
    await Promise.allSettled([server]);
  };
  return { url, home, stop };
}

/** One editor, which the tests share. */
export default async function setup({ provide }: TestProject) {
  isolateEnvironment();
  const { url, home, stop } = await startEditor({
    extensions: ["test/editor/model-extension", "test/editor/reviewer-extension"],
  });
  provide("editorUrl", url);
  provide("editorHome", home);
  return async () => {
    await stop();
    removeScratch();
  };
}
