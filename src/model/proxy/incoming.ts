import { createHash, timingSafeEqual } from "node:crypto";
import type { IncomingMessage } from "node:http";
import getRawBody from "raw-body";
import * as z from "zod";

/** Anthropic's limit on a request, which leaves room for images. */
export const largestRequestMb = 32;

const tooLargeSchema = z.object({ type: z.literal("entity.too.large") });

/** The path without its version, since some SDKs add one to a base URL and others expect it there. */
export function readTarget({ url = "" }: IncomingMessage): { path: string; query: URLSearchParams } {
  const [path = "", ...query] = url.split("?");
  return {
    path: path.replace(/^(\/v1(beta|alpha)?)+(?=\/)/, ""),
    query: new URLSearchParams(query.join("?")),
  };
}

export function carriesToken({ headers }: IncomingMessage, query: URLSearchParams, token: string): boolean {
  const bearer = headers.authorization?.replace(/^Bearer +/i, "");
  const offered = [bearer, headers["x-api-key"], headers["x-goog-api-key"], query.get("key")];
  // Digests are of equal length, whatever is offered.
  const digest = (text: string) => createHash("sha256").update(text).digest();
  return offered.some((text) => typeof text === "string" && timingSafeEqual(digest(text), digest(token)));
}

/** Null when it is too large. */
export async function readBody(incoming: IncomingMessage): Promise<string | null> {
  try {
    const length = incoming.headers["content-length"];
    return new TextDecoder().decode(
      await getRawBody(incoming, { length, limit: largestRequestMb * 2 ** 20 }),
    );
  } catch (error) {
    if (!tooLargeSchema.safeParse(error).success) throw error;
    // A client that is still sending does not read its answer.
    incoming.resume();
    return null;
  }
}
