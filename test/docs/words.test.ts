import { readdirSync, readFileSync } from "node:fs";
import { parseSync, Visitor } from "vite";
import { expect, test } from "vitest";
import { jargon } from "../support/words.ts";

const read = (file: string) => readFileSync(file, "utf8");
const filesIn = (folder: string, kind: RegExp) =>
  readdirSync(folder, { recursive: true, encoding: "utf8" })
    .map((name) => `${folder}/${name.replaceAll("\\", "/")}`)
    .filter((file) => kind.test(file));

const onlyForModels = [
  "src/milestone/drafting.ts",
  "src/objective/machine/prompts.ts",
  "src/objective/store/asides.ts",
  "src/planning/planner.ts",
  "src/verifier/challenger/prompt.ts",
  "src/verifier/evaluator/prompt.ts",
];
/** A tool's description, and words that are read back from stored files. */
const kept = [
  "End the turn with a question that only the Owner can answer.",
  "## Answers from the Owner",
  "has no witness",
];
/** Such as a kind, a key or a path. */
const identifier = /^[a-z./][\w./-]*$/;

/** Strings, templates and the text of elements, without comments or names. */
function textsIn(file: string): string[] {
  const texts: string[] = [];
  new Visitor({
    Literal: ({ value }) => typeof value === "string" && texts.push(value),
    TemplateElement: ({ value }) => texts.push(value.raw),
    JSXText: ({ value }) => texts.push(value),
  }).visit(parseSync(file, read(file)).program);
  return texts.filter((text) => !identifier.test(text) && !kept.includes(text));
}

const withJargon = (file: string, texts: string[]) =>
  texts.filter((text) => jargon.test(text)).map((text) => `${file}: ${text.trim()}`);

test("the engine, the CLI, the editor and its pages speak in plain words", () => {
  const files = ["src", "webview"]
    .flatMap((folder) => filesIn(folder, /\.(tsx?|c?js)$/))
    .filter((file) => !onlyForModels.includes(file) && /owner|executor|witness|guarded/i.test(read(file)));

  expect(files.flatMap((file) => withJargon(file, textsIn(file)))).toEqual([]);
});

test("so do the manifests, the walkthrough, the schemas and the manual", () => {
  const manual = filesIn("docs", /\.md$/).filter((file) => file !== "docs/architecture.md");
  const files = [
    "package.json",
    "action.yml",
    "README.md",
    ...filesIn("media", /\.(md|json|svg)$/),
    ...manual,
  ];

  expect(files.flatMap((file) => withJargon(file, read(file).split("\n")))).toEqual([]);
});

test("the prompts, which keep the code's terms, would not pass", () => {
  expect(onlyForModels.filter((file) => withJargon(file, textsIn(file)).length === 0)).toEqual([]);
});
