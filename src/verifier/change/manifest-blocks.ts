import { mask, nextOutsideBrackets, type Span } from "./code.ts";

/** A guarded part of a manifest that is edited as text. `place` pairs it with its other version. */
export interface Block extends Span {
  place: string;
}

const gradleSetting =
  /^[ \t]*((?:tasks\.)?(?:test|check)\s*[{.]|testing\s*\{|sourceSets\b|gradle\.(?:startParameter|taskGraph)|tasks\b[^{\n]*\b(?:[tT]est|check)\b)/gm;
const mavenSetting =
  /\/(properties\/(skip(Tests|ITs)?|test|groups|excludedGroups|argLine|testFailureIgnore|(maven\.test|surefire|failsafe)\.[^/]+)|testSourceDirectory|testResources|testExcludes|testIncludes)$/;

export function goModBlocks(text: string): Block[] {
  return matching(text, /^[ \t]*(replace|ignore)\s*(?:\([^)]*\)|.*)/gm);
}

export function setupCfgBlocks(text: string): Block[] {
  return matching(
    text,
    /^\[((?:tool:pytest|flake8|mypy|coverage:|tox:|testenv|pycodestyle)[^\]]*)\].*(?:\n(?!\[).*)*/gm,
  );
}

export function gradlePropertiesBlocks(text: string): Block[] {
  return matching(text, /^[ \t]*((?:systemProp\.)?(?:junit|test|skipTests)[\w.]*).*/gm);
}

export function gradleBlocks(text: string): Block[] {
  const masked = mask(text, "java");
  const blocks: Block[] = [];
  for (const { index: start, 1: place = "" } of text.matchAll(gradleSetting)) {
    const isCode = /^[ \t]*\w/.test(masked.slice(start, text.indexOf(place, start) + 1));
    if (!isCode || start < (blocks.at(-1)?.end ?? 0)) continue;
    blocks.push({ start, end: nextOutsideBrackets(masked, start, "\n"), place: place.replace(/\s/g, "") });
  }
  return blocks;
}

/** Throws when the text is not XML. */
export async function pomBlocks(text: string): Promise<Block[]> {
  if (text === "") return [];
  const { SaxesParser } = await import("saxes");
  const parser = new SaxesParser();
  const open: { name: string; start: number }[] = [];
  let blocks: Block[] = [];
  let pluginParts: Block[] = [];
  parser.on("opentag", ({ name }) => open.push({ name, start: text.lastIndexOf("<", parser.position - 1) }));
  parser.on("closetag", () => {
    const place = open.map(({ name }) => `/${name}`).join("");
    const block = { place, start: open.pop()?.start ?? 0, end: parser.position };
    if (mavenSetting.test(place)) blocks.push(block);
    if (/\/plugin\/(configuration|executions)$/.test(place)) pluginParts.push(block);
    if (!place.endsWith("/plugin")) return;
    if (/>\s*maven-(surefire|failsafe)-plugin\s*</.test(text.slice(block.start, block.end))) {
      blocks = [...blocks.filter(({ start }) => start < block.start), ...pluginParts];
    }
    pluginParts = [];
  });
  parser.write(text).close();
  return blocks;
}

function matching(text: string, pattern: RegExp): Block[] {
  return [...text.matchAll(pattern)].map(({ index, 0: all, 1: place = "" }) => ({
    start: index,
    end: index + all.length,
    place,
  }));
}
