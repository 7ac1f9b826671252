import { jvmRunner } from "./jvm.ts";

/** The Owner's daemon would outlive the check, and a result from the build cache was not run here. */
const isolated = "-Dorg.gradle.daemon=false -Dorg.gradle.caching=false";

export const gradleRunner = jvmRunner({
  name: "gradle",
  manifests: ["build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts"],
  voice: /^> Task :/m,
  outputFolder: "build",
  reports: "test-results/**/TEST-*.xml",
  compilerFailed: /^Execution failed for task '[^']*:compile/m,
  compilerError:
    /^(?:e: file:\/\/)?(?<file>(?:\/|\w:[\\/]).+?\.(?:java|kt)):(?<line>\d+):(?: error:|\d+) (?<message>.*)/gm,
  crashed:
    /^\s*> (Test process encountered an unexpected problem|Process 'Gradle Test Executor \d+' finished with non-zero)/m,
  extend: (env) => ({ ...env, GRADLE_OPTS: `${env.GRADLE_OPTS ?? ""} ${isolated}`.trim() }),
});
