import * as z from "zod";
import { likelyName } from "../contract/owner-file.ts";

/** Text that YAML may have read as a number. */
export const typedText = z
  .union([z.number(), z.string()])
  .transform((value) => String(value).trim())
  .refine((text) => text !== "", "It cannot be empty.");

/** An entry's version, also when it is in quotes. */
export const versionNumber = typedText
  .refine((text) => /^v?[1-9]\d{0,8}(\.0)?$/i.test(text), "A version is a whole number from 1 up.")
  .transform((text) => Number(text.replace(/^v/i, "")));

/** Ids are the same in any letter case, as file and branch names are on some systems. */
export function idKey(id: string): string {
  return id.normalize().toLowerCase();
}

export function findById<Item extends { id: string }>(items: Item[], id: string): Item | undefined {
  return items.find((item) => item.id === id) ?? items.find((item) => idKey(item.id) === idKey(id));
}

/** A sentence that offers the id that was probably meant, else `otherwise`. */
export function suggestId(typed: string, known: { id: string }[], otherwise: string): string {
  const keys = known.map(({ id }) => idKey(id));
  // Any two ids as short as `D1` are near each other.
  const likely = typed.length > 3 ? likelyName(typed, keys) : null;
  return likely ? `Did you mean \`${findById(known, likely)?.id}\`?` : otherwise;
}
