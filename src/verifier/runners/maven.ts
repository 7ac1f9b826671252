import { jvmRunner } from "./jvm.ts";

export const mavenRunner = jvmRunner({
  name: "maven",
  manifests: ["pom.xml"],
  voice: /^\[INFO\] (Scanning for projects|BUILD )/m,
  outputFolder: "target",
  // Surefire's and Failsafe's, also where a project has renamed their folders.
  reports: "*/TEST-*.xml",
  compilerFailed: /^\[ERROR\] Failed to execute goal .*Compilation failure/m,
  compilerError:
    /^\[ERROR\] (?:file:\/\/)?(?<file>(?:\/|\w:).+?\.(?:java|kt)): ?[[(]?(?<line>\d+)[,:] ?\d+[\])]? (?<message>.*)/gm,
  crashed: /^\[ERROR\] .*The forked VM terminated without properly saying goodbye/m,
});
