import { describe, expect } from "vitest";
import { testWith } from "../support/installed.ts";
import { observed } from "../support/observed.ts";

const imports = { 4: "org.junit.*", 5: "org.junit.jupiter.api.*" };
const testClass = (module: string, name: string, junit: 4 | 5, body: string) => ({
  [`${module}src/test/java/shop/${name}.java`]: `package shop;\nimport ${imports[junit]};\npublic class ${name} {\n${body}\n}`,
});
const passes = "@Test public void adds() {}";
const fails = '@Test public void rounds() { throw new AssertionError("off by one"); }';
const exits = "@Test public void leaves() { System.exit(0); }";
const broken = "@Test public void adds() { missing(); }";
const staleReport = '<testsuite name="Old"><testcase classname="Old" name="stale"/></testsuite>';
const cartTest = "src/test/java/shop/CartTest.java";

describe("Maven", () => {
  const test = testWith("mvn", "--version");
  const artifact = (group: string, name: string, version: string) =>
    `<groupId>${group}</groupId><artifactId>${name}</artifactId><version>${version}</version>`;
  const plugin = (name: string, version: string, rest = "") =>
    `<plugin>${artifact("org.apache.maven.plugins", `maven-${name}-plugin`, version)}${rest}</plugin>`;
  const goals =
    "<executions><execution><goals><goal>integration-test</goal></goals></execution></executions>";
  const junit = {
    4: artifact("junit", "junit", "4.13.2"),
    5: artifact("org.junit.jupiter", "junit-jupiter", "5.10.2"),
  };
  const project = (name: string, rest: string) =>
    `<project><modelVersion>4.0.0</modelVersion>${artifact("shop", name, "1")}${rest}</project>`;
  const pom = (version: 4 | 5) =>
    project(
      `junit${version}`,
      `<properties><maven.compiler.source>8</maven.compiler.source><maven.compiler.target>8</maven.compiler.target></properties>
      <dependencies><dependency>${junit[version]}</dependency></dependencies>
      <build><plugins>${plugin("surefire", "3.2.5")}${plugin("failsafe", "3.2.5", goals)}</plugins></build>`,
    );

  test("reads Surefire and Failsafe in every module, behind a script, and no older report", async () => {
    const run = await observed("sh check.sh", {
      "check.sh": "mvn -B -q --fail-at-end integration-test",
      "pom.xml": project(
        "all",
        "<packaging>pom</packaging><modules><module>old</module><module>new</module></modules>",
      ),
      "old/pom.xml": pom(4),
      ...testClass("old/", "CartTest", 4, `${fails} @Ignore ${passes}`),
      "new/pom.xml": pom(5),
      ...testClass("new/", "CartTest", 5, `${passes} @Nested class Empty { ${passes} }`),
      ...testClass("new/", "CartIT", 5, passes),
      "new/target/surefire-reports/TEST-Old.xml": staleReport,
    });
    expect(run.statuses, run.output).toEqual({
      [`old/${cartTest} › shop.CartTest › rounds`]: "failed",
      [`old/${cartTest} › shop.CartTest › adds`]: "skipped",
      [`new/${cartTest} › shop.CartTest › adds`]: "passed",
      [`new/${cartTest} › shop.CartTest$Empty › adds`]: "passed",
      "new/src/test/java/shop/CartIT.java › shop.CartIT › adds": "passed",
    });
    expect(run).toMatchObject({ state: "whole", runners: ["maven"], exitCode: 1 });
  });

  test("runs only the selected classes, in whichever module they lie", async () => {
    const files = {
      "pom.xml": project(
        "all",
        "<packaging>pom</packaging><modules><module>old</module><module>new</module></modules>",
      ),
      "old/pom.xml": pom(4),
      ...testClass("old/", "TillTest", 4, fails),
      "new/pom.xml": pom(5),
      ...testClass("new/", "CartTest", 5, `${passes} @Nested class Empty { ${passes} }`),
      ...testClass("new/", "ShelfTest", 5, fails),
    };
    const scope = { files: [`new/${cartTest}`] };
    const run = await observed("mvn -B test", files, { scope });
    expect(run.statuses, run.output).toEqual({
      [`new/${cartTest} › shop.CartTest › adds`]: "passed",
      [`new/${cartTest} › shop.CartTest$Empty › adds`]: "passed",
    });
    expect(run).toMatchObject({ state: "whole", scope, exitCode: 0 });
  });

  test("a compile error is a load failure", async () => {
    const run = await observed("mvn -B test", { "pom.xml": pom(5), ...testClass("", "CartTest", 5, broken) });
    expect(run.tests, run.output).toMatchObject([{ file: cartTest, line: 4, loadFailure: true }]);
  });

  test("a test that exits breaks the report, even when Maven is told to ignore failures", async () => {
    const files = { "pom.xml": pom(5), ...testClass("", "CartTest", 5, exits) };
    const run = await observed("mvn -B test -Dmaven.test.failure.ignore", files);
    expect(run.state, run.output).toBe("broken");
  });
});

describe("Gradle", () => {
  const test = testWith("gradle", "--version");
  const build = `plugins { id 'java' }
    repositories { mavenCentral() }
    dependencies {
      testImplementation 'org.junit.jupiter:junit-jupiter:5.10.2'
      testRuntimeOnly 'org.junit.platform:junit-platform-launcher'
    }
    test { useJUnitPlatform() }`;

  test("reads every project without a daemon; one that does not compile is a load failure", async () => {
    const run = await observed("sh check.sh", {
      "check.sh": "gradle test --continue",
      "gradle.properties": "org.gradle.daemon=true",
      "settings.gradle": "include 'good', 'bad'",
      "good/build.gradle": build,
      ...testClass("good/", "CartTest", 5, `${passes} ${fails} @Disabled @Test void later() {}`),
      "bad/build.gradle": build,
      ...testClass("bad/", "CartTest", 5, broken),
      "bad/build/test-results/test/TEST-Old.xml": staleReport,
    });
    expect(run.statuses, run.output).toEqual({
      [`good/${cartTest} › shop.CartTest › adds()`]: "passed",
      [`good/${cartTest} › shop.CartTest › rounds()`]: "failed",
      [`good/${cartTest} › shop.CartTest › later()`]: "skipped",
      [`bad/${cartTest}`]: "load",
    });
    expect(run.output).not.toContain("Starting a Gradle Daemon");
  });

  test("a test that exits with 0 is skipped, and with another code breaks the report", async () => {
    const files = {
      "settings.gradle": "include 'quiet', 'loud'",
      "quiet/build.gradle": build,
      ...testClass("quiet/", "CartTest", 5, exits),
      "loud/build.gradle": build,
      ...testClass("loud/", "CartTest", 5, exits.replace("0", "3")),
    };
    const run = await observed("gradle test --continue", files, { timeoutMs: 300_000 });
    expect(run.statuses[`quiet/${cartTest} › shop.CartTest › leaves()`], run.output).toBe("skipped");
    expect(run.state, run.output).toBe("broken");
  });
});
