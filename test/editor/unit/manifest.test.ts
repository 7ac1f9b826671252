import { expect, test } from "vitest";
import manifest from "../../../package.json" with { type: "json" };
import { settingsSchema } from "../../../src/protocol/settings.ts";

const properties = Object.entries(manifest.contributes.configuration.properties);

test("no setting can come from a repository", () => {
  expect(properties.filter(([, { scope }]) => scope !== "machine")).toEqual([]);
});

test("the engine's settings have the defaults and descriptions of their schema", () => {
  const expected = Object.entries(settingsSchema.shape).map(([name, schema]) => [
    `assay.${name}`,
    { default: schema.parse(undefined), description: schema.description },
  ]);
  expect(Object.fromEntries(properties)).toMatchObject(Object.fromEntries(expected));
});
