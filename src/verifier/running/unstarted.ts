import { clip, oneLine } from "../../platform/text.ts";
import { fitted, isSandboxNote } from "../../protocol/columns.ts";
import { needsRemedy } from "../../protocol/grants.ts";

/** How build tools say that they lack a toolchain, a plugin or a library. The first group is the cause. */
const complaints = [
  /^((?:Error: |ERROR: )?(?:The )?JAVA_HOME (?:environment variable )?is (?:not|set to an invalid).*)/m,
  // The wrappers of Maven and Gradle
  /^Exception in thread "main" (.*)(?=(?:\r?\n\s+at .*)*?\r?\n\s+at org\.(?:gradle|apache\.maven)\.wrapper\.)/m,
  /^(?:Error: )?(Could not find or load main class org\.(?:gradle|apache\.maven)\.wrapper.*|Unable to access jarfile .*-wrapper\.jar)/m,
  /^((?:wget|curl): Failed to fetch \S*maven.*)/m,
  // Maven
  /^\[(?:ERROR|FATAL)\] .*?((?:release version \d+ not supported|invalid (?:target release|source release|flag: --release)|(?:Source|Target) option \d+ is no longer supported).*)/m,
  /^\[(?:ERROR|WARNING)\] (?:Rule \d+: .*\r?\n(?:\[\w+\] )?)?(Detected (?:JDK|Maven) [vV]ersion.*)/m,
  /^\[(?:ERROR|FATAL)\] .*?((?:Could not resolve dependencies|Non-resolvable (?:parent|import) POM|Plugin \S+ or one of its dependencies could not be resolved|The plugin \S+ requires Maven version|Cannot find matching toolchain|No compiler is provided|\S+ has been compiled by a more recent version).*)/m,
  // Gradle, before any task or for want of what one needs
  /^\* What went wrong:\r?\n(?!Execution failed for task)((?:.+\r?\n?){1,6})/m,
  /^\s*> ((?:Could not resolve all (?:files|dependencies|artifacts)|(?:error: )?invalid source release|error: release version|No matching toolchains|Cannot find a Java installation).*(?:\r?\n\s+> .*)?)/m,
  // CMake and Meson
  /^CMake Error.*\r?\n\s+((?:Could NOT find|By not providing|Could not find a package|No CMAKE_\w+_COMPILER|CMake [\d.]+ or higher|Compatibility with CMake|(?:Build|Download) step for \S+ failed|A required package|The following required packages).*(?:\r?\n {2}.+){0,2})/m,
  /^(?:\S*meson\.build:\d+:\d+: )?ERROR: ((?:Dependency|Program|Unknown compiler|Meson version is|Could not detect Ninja|C(?:\+\+)? (?:shared or static )?library).*)/m,
];

/** Why a build could not start, in its own words. */
export function whyUnstarted(output: string): string | undefined {
  const cause = complaints.map((complaint) => complaint.exec(output)?.[1]).find(Boolean);
  return cause && clip(oneLine(cause).replace(/\.?\s*(-> \[Help \d+\])?\s*$/, ""), 300);
}

/** How tools say that a toolchain is missing or too old, and what mends that. `$1` is a version or a name. */
const toolchainComplaints: [RegExp, string][] = [
  [/^error: (?:override )?toolchain '([\w.-]+)' is not installed/m, "run `rustup toolchain install $1`"],
  [/^error: '(?:cargo-)?([\w-]+)' is not installed for the toolchain/m, "run `rustup component add $1`"],
  [/the `([\w.-]+)` target may not be installed/, "run `rustup target add $1`"],
  [
    /^error: could not create temp (?:file|directory) \S*rustup.*/m,
    "run `rustup toolchain install` in the project",
  ],
  [
    /^error: (?:rustc [\w.-]+ is not supported by|package `.+` cannot be built because it requires rustc).*|^\s*feature `edition\d+` is required|^\s*lock file version `?\d+`? (?:requires|was found).*/m,
    "run `rustup update`",
  ],
  [/^go: .*requires go >= (\d[\w.]*).*/m, "install Go $1"],
  [/^go: download go(\d[\w.]*)\b.*: .*/m, "install Go $1"],
  [/^pyenv: version `([\w.-]+)' is not installed/m, "run `pyenv install $1`"],
  [/^rbenv: version `([\w.-]+)' is not installed/m, "run `rbenv install $1`"],
  [/^error: No interpreter found for (?:Python|CPython) (\d[\d.]*)/m, "run `uv python install $1`"],
  [/^error: Failed to (?:download|install) \S*cpython-(\d+\.\d+\.\d+)/m, "run `uv python install $1`"],
  [
    /^error: (?:No interpreter found for .*|(?:.*\n.*)?.*Read-only file system.*uv\/python.*)/m,
    "run `uv python install` in the project",
  ],
  [/^ERROR: Package '.+' requires a different Python.*/m, "install a Python that it accepts"],
  [
    /^mise (?:ERROR )? *(?:Failed to install|Tool not installed|No version is set for shim).*/im,
    "run `mise install` in the project",
  ],
  [/^No (?:preset version installed|version is set) for command .*/m, "run `asdf install` in the project"],
  [/^Volta error: Could not (?:download|unpack) (\w+@[\w.-]+)/m, "run `volta fetch $1`"],
  [
    /^Volta error: Could not create (?:temporary|.*directory).*/m,
    "run the command once yourself, so that Volta fetches its tools",
  ],
  [
    /^(?:error .*: The engine "node" is incompatible|Your Ruby version is \S+ but|A compatible \.NET SDK was not found).*/m,
    "install the version that the project asks for",
  ],
];

/** A compiler or an assertion found fault with the code, so whatever else went wrong is not the whole cause. */
const faultInCode =
  /^error\[E(?!0463)\d+\]|\berror (?:TS|CS)\d+|^\S+\.(?:c|cc|cpp|h|hpp|java|swift):\d+(?::\d+)?: error(?!.*read-only)|^\S+\.go:\d+:\d+: (?!.*(?:https?:|read-only))|COMPILATION ERROR|\b(?:Syntax|Assertion)Error\b/im;

/** The toolchain that a command lacks, in its own words, and how to get it. */
export function lackedToolchain(output: string): string | undefined {
  if (faultInCode.test(output)) return undefined;
  for (const [complaint, remedy] of toolchainComplaints) {
    const [said, subject = ""] = complaint.exec(output) ?? [];
    if (said)
      return `needs a toolchain that is missing or too old (${quote(said)}); ${remedy.replace("$1", subject)}, and try again`;
  }
  return undefined;
}

/** What the sandbox refused, where the command itself complains of it. It may well do without a refused host. */
export function refusalIn(output: string, refusedHosts: string[] = []): string | undefined {
  if (faultInCode.test(output)) return undefined;
  const lines = output.split("\n").filter((line) => !isSandboxNote(line) && !/^\W*(npm )?warn/i.test(line));
  const written = lines.findLast((line) => /read-only file system|\bEROFS\b/i.test(line));
  if (written)
    return `it writes where the sandbox does not let it (${quote(written)}). Have it write in its own folder, $HOME or $TMPDIR, or install beforehand what it fetches.`;
  const complaints = lines.filter((line) =>
    /error|fail|fatal|unable|could not|forbidden|\b403\b/i.test(line),
  );
  const hosts = refusedHosts.filter((host) =>
    complaints.some((line) => line.includes(host.replace(/:\d+$/, ""))),
  );
  if (hosts.length === 0) return undefined;
  return `the sandbox kept it from ${hosts.join(", ")}. ${needsRemedy(hosts.map((subject) => ({ kind: "reach", subject })))}`;
}

function quote(line: string): string {
  return fitted(oneLine(line).replace(/^error: /i, ""), 160);
}
