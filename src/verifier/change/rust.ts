import { closeOf, mask, nextOutsideBrackets, normalise, replaceSpans, type Span } from "./code.ts";

interface Item extends Span {
  /** The headers of the `mod` and `impl` blocks around it. */
  scope: string;
}

const testAttribute = /#\s*\[\s*(?:(?:\w+::)*(?:test|rstest|test_case|quickcheck)\b)/;
const testCondition = /#\s*\[\s*cfg\s*\(\s*(?:all\s*\((?:[^()]*,)?\s*)?test\s*[,)]/;

/** The items that exist only under test: `#[cfg(test)]` ones and `#[test]` functions outside those. */
export function rustTestItems(text: string): string[] {
  if (!text.includes("test")) return [];
  return outline(text).tests.map(({ start, end }) => text.slice(start, end).trim());
}

/** Every `#[test]` function at any depth, with its attributes. */
export function rustTestFunctions(text: string): string[] {
  const found: string[] = [];
  walk(mask(text, "rust"), (item, header) => {
    if (!testAttribute.test(header)) return true;
    found.push(text.slice(item.start, item.end));
    return false;
  });
  return found;
}

export function rustTestsDiffer(before: string, after: string): boolean {
  const read = (text: string) => normalise(rustTestItems(text).join("\n"), "rust");
  return read(before) !== read(after);
}

/** `code` with the test items of `donor` in place of its own. Those whose block is gone are left out. */
export function spliceRustTests(code: string, donor: string): string {
  const { tests, scopeEnds } = outline(code);
  const added = outline(donor).tests.flatMap(({ scope, start, end }) => {
    const at = scopeEnds.get(scope);
    return at === undefined
      ? []
      : [{ start: at, end: at, text: `\n${withoutInnerDocs(donor.slice(start, end))}\n` }];
  });
  return replaceSpans(code, [...tests.map((item) => ({ ...item, text: "" })), ...added]);
}

function outline(text: string): { tests: Item[]; scopeEnds: Map<string, number> } {
  const tests: Item[] = [];
  const scopeEnds = new Map([["", text.length]]);
  walk(mask(text, "rust"), (item, header) => {
    if (testAttribute.test(header) || testCondition.test(header)) {
      tests.push(item);
      return false;
    }
    scopeEnds.set(scopeWithin(item.scope, header), item.end - 1);
    return true;
  });
  return { tests, scopeEnds };
}

function scopeWithin(scope: string, header: string): string {
  return `${scope}/${header.replace(/#\s*\[[^\]]*\]|\bpub\b(\([^)]*\))?|\s/g, "")}`;
}

/** Visits each item with the comments above it, and the items of a block when `visit` returns true. */
function walk(
  masked: string,
  visit: (item: Item, header: string) => boolean,
  block: Item = { start: 0, end: masked.length, scope: "" },
): void {
  let start = afterInnerAttributes(masked, block.start);
  while (start < block.end) {
    const stop = nextOutsideBrackets(masked, start, "{;");
    if (stop >= block.end) return;
    const hasBody = masked[stop] === "{";
    const header = masked.slice(start, stop);
    const bodyEnd = hasBody ? closeOf(masked, stop) : stop + 1;
    const end = hasBody && masked[bodyEnd] === ";" ? bodyEnd + 1 : bodyEnd;
    const isBlock = hasBody && /\b(mod|impl)\b/.test(header) && !/\bfn\s/.test(header);
    if (visit({ start, end, scope: block.scope }, header) && isBlock) {
      walk(masked, visit, { start: stop + 1, end: bodyEnd - 1, scope: scopeWithin(block.scope, header) });
    }
    start = end;
  }
}

function afterInnerAttributes(masked: string, from: number): number {
  const inner = /\s*#!\s*\[/y;
  inner.lastIndex = from;
  return inner.test(masked) ? afterInnerAttributes(masked, closeOf(masked, inner.lastIndex - 1)) : from;
}

/** A file's `//!` lines lie above its first item, and are an error anywhere else. */
function withoutInnerDocs(item: string): string {
  return item.replace(/^(\s*\/\/.*\n)+/, "");
}
