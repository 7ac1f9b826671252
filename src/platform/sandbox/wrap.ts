import { copyFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import {
  cleanupBwrapMountPoints,
  wrapCommandWithSandboxLinux,
} from "@anthropic-ai/sandbox-runtime/dist/sandbox/linux-sandbox-utils.js";
import { quote } from "@anthropic-ai/sandbox-runtime/dist/utils/shell-quote.js";
import { splitAddress } from "./addresses.ts";
import type { FileRules } from "./file-rules.ts";
import type { Bridge } from "./network.ts";
import { isWithinAny, type Link } from "./paths.ts";
import type { SandboxPrograms } from "./programs.ts";
import { seatbeltLine } from "./seatbelt.ts";

export interface Confinement {
  argv: string[];
  rules: FileRules;
  /** Files to show with another text. */
  redacted: { path: string; text: string }[];
  /** Made inside the sandbox, because they lie where an earlier command could have left a link of its own. */
  links: Link[];
  bridges: Bridge[];
  programs: SandboxPrograms;
  /** Empty, and readable inside. */
  folder: string;
}

/**
 * The shell line that runs `argv` confined. It is built with sandbox-runtime's wrappers, and not with its
 * `SandboxManager`, which holds one policy for the whole process.
 */
export async function confinedLine(confinement: Confinement): Promise<string> {
  const { rules, redacted, programs, folder } = confinement;
  const script = join(folder, "start");
  const command = quote([".", script]);
  const masks = redacted.map(({ path, text }, index) => {
    const fakePath = join(folder, `redacted-${index}`);
    writeFileSync(fakePath, text);
    return { realPath: path, fakePath };
  });
  if (process.platform === "darwin") {
    // macOS cannot lay one file over another, so links and variables lead to the other text.
    const shown = (path: string) => masks.find(({ realPath }) => realPath === path)?.fakePath ?? path;
    const links = confinement.links.map(({ link, target }) => ({ link, target: shown(target) }));
    writeFileSync(script, [...masks.map(redirectLine), startScript({ ...confinement, links })].join("\n"));
    const secrets = redacted.map(({ path }) => path);
    return seatbeltLine(command, programs.bash, rules, secrets);
  }
  writeFileSync(script, startScript(confinement));
  const wrap = () =>
    wrapCommandWithSandboxLinux({
      command,
      binShell: programs.bash,
      needsNetworkRestriction: true,
      readConfig: { denyOnly: rules.hidden, allowWithinDeny: rules.readable },
      writeConfig: { allowOnly: rules.writable, denyWithinAllow: rules.frozen },
      maskedFileBinds: masks,
      bwrapPath: programs.bwrap,
      // Its seccomp filter would also stop a test's own sockets. The file rules hide those of the host.
      allowAllUnixSockets: true,
      // Its search is of Assay's working folder, which is never the command's. With no program it finds nothing.
      ripgrepConfig: { command: "" },
    });
  // The library gives `which` one second to find the shell, which a busy machine can miss.
  const line = await awayFrom(rules.writable, wrap).catch(() => awayFrom(rules.writable, wrap));
  cleanupBwrapMountPoints();
  return line;
}

/** The library lays placeholder dotfiles in Assay's working folder if that is writable. It looks before it awaits. */
function awayFrom<T>(writable: string[], wrap: () => T): T {
  const cwd = process.cwd();
  if (!isWithinAny(cwd, writable)) return wrap();
  process.chdir("/");
  try {
    return wrap();
  } finally {
    process.chdir(cwd);
  }
}

function startScript({ argv, rules, links, bridges, programs, folder }: Confinement): string {
  return [
    ...new Set([...rules.links, ...links].map(linkLine)),
    ...rules.copied.map((path, index) => copyLine(path, join(folder, `copy-${index}`))),
    ...bridges.map((bridge) => bridgeLine(bridge, programs.socat)),
    `exec ${quote(argv)}`,
  ].join("\n");
}

function redirectLine({ realPath, fakePath }: { realPath: string; fakePath: string }): string {
  const names = "NPM_CONFIG_USERCONFIG PIP_CONFIG_FILE GOENV";
  return `for name in ${names}; do [ "\${!name}" != ${quote([realPath])} ] || export "$name"=${quote([fakePath])}; done`;
}

/** `command -p` looks in the system's folders, since PATH may lead through the link that is being made. */
function linkLine({ link, target }: Link): string {
  const steps = [
    ["mkdir", "-p", dirname(link)],
    ["ln", "-sfn", "--", target, link],
  ];
  const name = quote([link]);
  return `[[ -d ${name} || -L ${name} && -e ${name} ]] || { ${steps.map((step) => `command -p ${quote(step)};`).join(" ")} }`;
}

function copyLine(path: string, staged: string): string {
  try {
    copyFileSync(path, staged);
    return `command -p ${quote(["cp", staged, path])}`;
  } catch {
    // It is another user's, so the command could not have read it either.
    return "";
  }
}

/** Starts a relay and waits until it listens, so that a command's first connection cannot come too early. */
function bridgeLine({ address, socket }: Bridge, socat = "socat"): string {
  const { host, port } = splitAddress(address);
  const listener =
    host === "::1"
      ? `TCP6-LISTEN:${port},bind=[::1]`
      : `TCP4-LISTEN:${port},bind=${host === "localhost" ? "127.0.0.1" : host}`;
  const relay = [
    socat,
    "-d",
    "-d",
    "-t",
    "600",
    `${listener},fork,reuseaddr,nodelay,backlog=512`,
    `UNIX-CONNECT:"${socket}"`,
  ];
  return `while read -r said && [[ $said != *listening* ]]; do :; done < <(${quote(relay)} 2>&1 </dev/null &)`;
}
