import { expect, test } from "vitest";
import { newTestPath } from "../../../src/verifier/challenger/prompt.ts";
import { isTestPath } from "../../../src/verifier/change/paths.ts";

test.each([
  ["SumTest.java", "TOPICTest.java"],
  ["TestSum.java", "TestTOPIC.java"],
  ["Test_sum.java", "Test_TOPIC.java"],
  ["TEST_SUM.java", "TEST_TOPIC.java"],
])("beside %s, the Challenger is told to write %s, which counts as a test", (sample, name) => {
  const path = newTestPath(`src/test/java/${sample}`, ["src/main/java/Sum.java"], []);
  expect(path).toBe(`src/test/java/${name}`);
  expect([sample, name].map((each) => isTestPath(`src/test/java/${each}`))).toEqual([true, true]);
});
