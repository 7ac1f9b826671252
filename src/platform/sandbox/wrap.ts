import { copyFileSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import {
  cleanupBwrapMountPoints,
  wrapCommandWithSandboxLinux,
} from "@anthropic-ai/sandbox-runtime/dist/sandbox/linux-sandbox-utils.js";
import { wrapCommandWithSandboxMacOS } from "@anthropic-ai/sandbox-runtime/dist/sandbox/macos-sandbox-utils.js";
import { quote } from "@anthropic-ai/sandbox-runtime/dist/utils/shell-quote.js";
import { splitAddress } from "./addresses.ts";
import type { FileRules } from "./file-rules.ts";
import type { Bridge } from "./network.ts";
import { isWithinAny, type Link, real } from "./paths.ts";
import type { SandboxPrograms } from "./programs.ts";

interface Confinement {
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

/** What the library writes when it is given no rules for files. */
const anyWrite = "\n(allow file-write*)\n";

/** A browser's processes find each other under these names, which begin with its bundle's. */
const chromiumServices =
  /^(org\.chromium|com\.google\.(Chrome|chrome\.for\.testing)|com\.microsoft\.edgemac)\./.source;

/**
 * The line that runs `command` under macOS's sandbox-exec, in whose profile the last rule that matches wins.
 * The library rules processes, services and the network. Its rules for files cannot show a folder inside a
 * hidden one inside a shown one, read `[` in a path as a pattern, move TMPDIR, and forbid names such as
 * `.idea` below Assay's working folder, so those are written here.
 */
function seatbeltLine(command: string, bash: string, rules: FileRules, secrets: string[]): string {
  const line = wrapCommandWithSandboxMacOS({
    command,
    binShell: bash,
    readConfig: undefined,
    writeConfig: undefined,
    needsNetworkRestriction: true,
    allowLocalBinding: true,
    allowUnixSockets: rules.writable,
    allowPty: true,
    // It verifies certificates for Go, pip and whatever else uses the system's trust.
    allowMachLookup: ["com.apple.trustd.agent"],
  });
  const [before, after, ...more] = line.split(anyWrite);
  if (!before?.startsWith("env ") || after === undefined || more.length > 0) {
    throw new Error("sandbox-runtime made a macOS profile of an unknown form.");
  }
  const own = [
    ...fileAccess(rules, real(secrets)),
    `(allow mach-register (global-name-regex #"${chromiumServices}"))`,
    `(allow mach-lookup (global-name-regex #"${chromiumServices}(.*MachPortRendezvousServer|crashpad)"))`,
  ];
  // `env` runs unconfined, so it is not looked up on a PATH that may start in the worktree.
  // The profile is in single quotes, which are closed around the addition.
  return `/usr/bin/${before}'${quote([`\n${own.join("\n")}\n`])}'${after}`;
}

function fileAccess({ hidden, readable, writable, frozen, links }: FileRules, secrets: string[]): string[] {
  const each = (rule: string, paths: string[], filter = "subpath") =>
    paths.map((path) => ({ path, text: `(${rule} (${filter} ${JSON.stringify(path)}))` }));
  // The sort is stable, so of two rules for one path the later one here wins.
  const deepestLast = [
    ...each("allow file-read*", readable),
    ...each("deny file-read* file-write*", hidden),
    ...each("allow file-read* file-write*", ["/dev", ...writable]),
    ...each("deny file-write*", frozen),
  ].sort((a, b) => a.path.length - b.path.length);
  // Rules go by name, so a folder that was moved would take its content out of their reach.
  const pinned = [...writable, ...hidden, ...secrets]
    .flatMap(withParents)
    .filter((path) => isWithinAny(path, writable));
  // Apple's git, python3 and compilers look themselves up in this cache, and complain if they cannot.
  const shown = [...links.map(({ link }) => link), ...real([join(tmpdir(), "xcrun_db")])];
  return [
    ...deepestLast,
    ...each("allow file-read*", shown, "literal"),
    ...each("deny file-read* file-write*", secrets),
    ...each("deny file-write-unlink", [...new Set(pinned)], "literal"),
    // Resolving a path looks at each folder on the way, hidden or not.
    { text: "(allow file-read-metadata (vnode-type DIRECTORY))" },
  ].map(({ text }) => text);
}

function withParents(path: string): string[] {
  return path === dirname(path) ? [] : [path, ...withParents(dirname(path))];
}
