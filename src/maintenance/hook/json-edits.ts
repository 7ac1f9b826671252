import {
  applyEdits,
  createScanner,
  type Edit,
  type FormattingOptions,
  format,
  type JSONPath,
  modify,
  type Node,
  stripComments,
} from "jsonc-parser";

/** Sets a value, or appends one when the path ends in -1. Only the new text is laid out, in the file's style. */
export function withValue(text: string, path: JSONPath, value: unknown): string {
  return modify(text, path, value, {}).reduce((before, edit) => {
    const after = applyEdits(before, [edit]);
    const range = { offset: edit.offset, length: edit.content.length };
    return applyEdits(after, format(after, range, styleOf(text)));
  }, text);
}

/**
 * Takes out a list's item or an object's property, with the containers that it leaves empty, short of the root.
 * The library's own removal also takes the comments beside it.
 */
export function withoutNode(text: string, node: Node): string {
  const { parent } = node;
  if (!parent) return text;
  const siblings = parent.children ?? [];
  const isEmptied = siblings.length === 1 && parent.parent && !holdsComment(text, parent);
  if (parent.type === "property" || isEmptied) return withoutNode(text, parent);
  const comma = commaAfter(text, siblings[siblings.indexOf(node) - 1] ?? node);
  const lead = text.slice(0, node.offset);
  // A line break that ends a comment has to stay.
  const start =
    /[{[,]$/.test(lead.trimEnd()) && !/\/\/.*$/.test(lead.trimEnd()) ? lead.trimEnd().length : node.offset;
  return applyEdits(text, [...comma, { offset: start, length: endOf(node) - start, content: "" }]);
}

function commaAfter(text: string, node: Node): Edit[] {
  const scanner = createScanner(text, true);
  scanner.setPosition(endOf(node));
  scanner.scan();
  const offset = scanner.getTokenOffset();
  return text[offset] === "," ? [{ offset, length: 1, content: "" }] : [];
}

function holdsComment(text: string, node: Node): boolean {
  const source = text.slice(node.offset, endOf(node));
  return stripComments(source) !== source;
}

function endOf({ offset, length }: Node): number {
  return offset + length;
}

function styleOf(text: string): FormattingOptions {
  const indent = text.match(/^[ \t]+(?=")/m)?.[0] ?? "  ";
  return { insertSpaces: !indent.startsWith("\t"), tabSize: indent.length };
}
