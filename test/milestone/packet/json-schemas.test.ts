import { readFileSync, writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import * as z from "zod";
import { configSchema } from "../../../src/contract/config.ts";
import { packetSchema } from "../../../src/milestone/packet/packet.ts";
import { recordSchema } from "../../../src/milestone/record.ts";

const howToUpdate =
  "Out of date. Run: ASSAY_TEST_UPDATE=1 npx vitest run json-schemas && npx biome format --write media";
const readJson = (file: string) => JSON.parse(readFileSync(file, "utf8"));

test.each(Object.entries({ config: configSchema, packet: packetSchema, record: recordSchema }))(
  "the editor's JSON Schema for a %s is the one that Assay reads by",
  (name, schema) => {
    const url = `./media/schemas/${name}.json`;
    const generated = z.toJSONSchema(schema, { io: "input", target: "draft-7" });
    if (process.env.ASSAY_TEST_UPDATE) writeFileSync(url, JSON.stringify(generated));
    expect(readJson(url), howToUpdate).toEqual(generated);
    expect(readJson("package.json").contributes.yamlValidation).toContainEqual(
      expect.objectContaining({ url }),
    );
  },
);
