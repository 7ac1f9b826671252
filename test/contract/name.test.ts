import fc from "fast-check";
import stringWidth from "string-width";
import { expect, test } from "vitest";
import { runName } from "../../src/contract/name.ts";

test.each([
  ["Make sum add two numbers and not subtract", "Make sum add two numbers and"],
  ["Internationalise authentication middleware errors", "Internationalise authentication"],
  ["- [ ] Fix login.\n- Fix logout", "Fix login"],
  ["\u001b[31mRed \u0007alert", "Red alert"],
  ["[ ] Fix login", "Fix login"],
  ["日".repeat(30), `${"日".repeat(17)}…`],
  ["\u0000", "Untitled"],
  ["naturalsize(999999) returns '1000.0 kB' for that", "naturalsize(999999) returns '1000.0…"],
  ["Don't drop the user's drafts", "Don't drop the user's drafts"],
])("%j is named %j", (text, name) => expect(runName(text)).toBe(name));

test("any name fits six words and 36 columns, with no control character", () => {
  fc.assert(
    fc.property(
      fc.oneof(fc.string({ unit: "binary", size: "medium" }), fc.lorem({ maxCount: 12 })),
      (text) => {
        const name = runName(text);
        expect(stringWidth(name)).toBeLessThanOrEqual(36);
        expect(name.split(" ").length).toBeLessThanOrEqual(6);
        expect(name).not.toMatch(/\p{Cc}/u);
      },
    ),
  );
});
