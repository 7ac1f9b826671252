import { expect, test } from "vitest";
import manifest from "../../package.json" with { type: "json" };
import { toolDescription, toolInputSchema } from "../../src/protocol/verify-tool.ts";

test("the editor declares the same tool as the MCP server", () => {
  const inputs = Object.entries(toolInputSchema.shape).map(([name, { description }]) => [
    name,
    { type: "string", description },
  ]);
  const tools = manifest.contributes.languageModelTools.map(({ name, modelDescription, inputSchema }) => [
    name,
    modelDescription,
    inputSchema.properties,
  ]);
  expect(tools).toEqual([["assay_verify", toolDescription, Object.fromEntries(inputs)]]);
});
