import * as z from "zod";
import type { Render } from "./contract.ts";
import { listOf, parseDurationMs, quantity, text } from "./fields.ts";

const defaultViewports = ["375x667", "1280x800"];
const maxViews = 40;
const maxRequired = 100;
const loopbackHost = /^(localhost|127(\.\d+){3}|\[::1\])$/;

function isLocalUrl(written: string): boolean {
  if (!URL.canParse(written)) return false;
  const { protocol, hostname, port, username, password } = new URL(written);
  return protocol === "http:" && loopbackHost.test(hostname) && port !== "0" && username + password === "";
}

/** A number is let in so that it gets the same advice as any other misspelling. */
function size(example: string, minPx: number, maxPx: number) {
  return z.union([z.string(), z.number()]).transform((written, context) => {
    const sides = /^(\d+)\s*[x×]\s*(\d+)$/i.exec(String(written).trim())?.slice(1).map(Number);
    if (sides?.every((px) => px >= minPx && px <= maxPx)) return sides.join("x");
    const message = `Write a width and a height from ${minPx} to ${maxPx} px, such as ${example}.`;
    context.addIssue({ code: "custom", message });
    return z.NEVER;
  });
}

const viewport = size("375x667", 100, 4000);
// A browser reads `//host` and `/\host` as another site.
const page = text.regex(
  /^\/(?![/\\])\P{Cc}*$/u,
  "Write a path of the app that starts with /, such as /orders.",
);

const requiredFields = z.strictObject({
  selector: text.describe("A CSS selector."),
  text: text.optional().describe("Text that the element must contain."),
  min_size: size("44x44", 1, 4000).optional().describe("Its least width and height, such as 44x44."),
  pages: listOf(page, "The pages that must show it. Default: all."),
  viewports: listOf(viewport, "The viewports that must show it. Default: all."),
});

const renderFields = z.strictObject({
  start: text.describe("The shell command that serves the app, and keeps running."),
  url: text
    .refine(isLocalUrl, "Write an http address on this machine, such as http://localhost:5173.")
    .describe("Where the app answers: http, on localhost, 127.0.0.1 or [::1]."),
  pages: listOf(page, "Paths to load. Default: that of `url`."),
  viewports: listOf(viewport, `Sizes to load each page at. Default: ${defaultViewports.join(", ")}.`),
  require: listOf(
    z.union([text, requiredFields]),
    "Elements that must be visible, on screen and not covered.",
  ),
  ignore: listOf(
    text,
    "A console error, failed request or axe-core rule that contains one of these is left out.",
  ),
  skip: listOf(
    z.enum(["console", "requests", "overflow", "accessibility"]),
    "Measurements to leave out: `console`, `requests`, `overflow` or `accessibility`.",
  ),
  start_timeout: quantity(parseDurationMs)
    .optional()
    .describe("How long the app may take to answer. Default: 60s."),
  wait: quantity(parseDurationMs)
    .optional()
    .describe("How long a loaded page may take to show the required elements. Default: 3s."),
});

export const renderFieldsSchema = renderFields.transform((written, context) => {
  const refuse = (path: PropertyKey[], message: string) =>
    context.addIssue({ code: "custom", path, message });
  const { origin, pathname, search, hash } = new URL(written.url);
  const ownPage = pathname.replace(/^\/+/, "/") + search + hash;
  const all = {
    pages: [...new Set(written.pages ?? [ownPage])],
    viewports: [...new Set(written.viewports ?? defaultViewports)],
  };
  const required = (written.require ?? []).map(
    (each): z.output<typeof requiredFields> => (typeof each === "string" ? { selector: each } : each),
  );

  for (const key of ["pages", "viewports"] as const) {
    if (all[key].length === 0) refuse([key], "Name at least one, or leave the key out.");
    for (const [index, { [key]: some }] of required.entries()) {
      if (some && (some.length === 0 || some.some((one) => !all[key].includes(one))))
        refuse(["require", index, key], `Choose from the check's ${key}: ${all[key].join(", ")}.`);
    }
  }
  if (all.pages.length * all.viewports.length > maxViews)
    refuse(["pages"], `Pages times viewports may be ${maxViews} at most. Split the check.`);
  if (required.length > maxRequired)
    refuse(["require"], `It may list ${maxRequired} at most. Split the check.`);

  const render: Render = {
    url: origin + ownPage,
    ...all,
    require: required.map((each) => ({
      selector: each.selector,
      text: each.text ?? null,
      minSize: each.min_size ?? null,
      pages: each.pages ?? all.pages,
      viewports: each.viewports ?? all.viewports,
    })),
    ignore: written.ignore ?? [],
    skip: written.skip ?? [],
    startTimeoutMs: written.start_timeout ?? 60_000,
    waitMs: written.wait ?? 3000,
  };
  return { start: written.start, render };
});
