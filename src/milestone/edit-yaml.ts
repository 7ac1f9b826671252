import { type Document, parseDocument, visit } from "yaml";

/** Changes YAML that a person wrote, and keeps its comments, order, indentation and line ends. */
export function editYaml(text: string, change: (document: Document) => void): string {
  const bom = text.startsWith("\ufeff") ? "\ufeff" : "";
  const plain = text.slice(bom.length).replace(/\r\n?/g, "\n");
  const document = parseDocument(plain);
  visit(document, {
    Scalar(_, node) {
      // Written back as a number, an id such as `007` would become another.
      if (typeof node.value !== "number" || String(node.value) === node.source) return;
      node.value = node.source;
      node.format = undefined;
    },
  });
  const style = {
    lineWidth: 0,
    indent: /^- /m.test(plain) ? 2 : (/^( {2,8})[^\s#]/m.exec(plain)?.[1]?.length ?? 2),
    indentSeq: !/^- /m.test(plain),
    flowCollectionPadding: /[[{] /.test(plain) && !/: \[\S/.test(plain),
  };
  const before = document.toString(style);
  change(document);
  const after = document.toString(style);
  if (after === before) return text;
  return bom + (text.includes("\r\n") ? after.replaceAll("\n", "\r\n") : after);
}

/** With plain line ends, and plain spaces for the no-break ones that come with pasted text. */
export function plainText(text: string): string {
  return text
    .replace(/^\ufeff/, "")
    .replace(/\r\n?/g, "\n")
    .replaceAll("\u00a0", " ");
}
