import { expect, test } from "vitest";
import { once } from "../../../src/editor/commands/once.ts";

test("a second press does nothing while the first is under way, and counts once that has ended or failed", async () => {
  const press = (key: string) => once(key, async () => key);
  expect(await Promise.all([press("a"), press("a"), press("b")])).toEqual(["a", undefined, "b"]);
  await expect(once("a", () => Promise.reject(new Error("Refused.")))).rejects.toThrow("Refused.");
  expect(await press("a")).toBe("a");
});
