import { clip, oneLine } from "../../platform/text.ts";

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
