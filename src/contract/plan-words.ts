import type { Nodes } from "mdast";
import { fromMarkdown } from "mdast-util-from-markdown";

/** A line without the marks of emphasis and links. Code spans keep theirs, which say where a value starts and ends. */
export function withoutMarkup(text: string): string {
  if (!/[*_[]/.test(text)) return text;
  const start = (node: Nodes | undefined) => node?.position?.start.offset ?? 0;
  const end = (node: Nodes | undefined) => node?.position?.end.offset ?? 0;
  const written = (node: Nodes): string => {
    const source = text.slice(start(node), end(node));
    if (node.type === "image") return node.alt ? `${node.alt} (${node.url})` : node.url;
    if (!("children" in node) || node.children.length === 0)
      return node.type === "text" ? source.replace(/\\([*_[\]])/g, "$1") : source;
    const children: Nodes[] = node.children;
    const inner = children
      .map(
        (child, index) => (index ? text.slice(end(children[index - 1]), start(child)) : "") + written(child),
      )
      .join("");
    const [before, after] = [text.slice(0, start(node)), text.slice(end(node))];
    if (node.type === "link" && !/[\w\]]$/.test(before))
      return inner === node.url ? inner : `${inner} (${node.url})`;
    if ((node.type === "strong" || node.type === "emphasis") && isEmphasis(before, source, after))
      return inner;
    return text.slice(start(node), start(children[0])) + inner + text.slice(end(children.at(-1)), end(node));
  };
  return written(fromMarkdown(text));
}

/** Markdown also finds emphasis in `2*3*4`, `__init__` and globs, where the marks are the meaning. */
function isEmphasis(before: string, source: string, after: string): boolean {
  return !/[\w/.]$/.test(before) && !/^\.?[\w/]/.test(after) && !/^__[a-z_]+__$|^\*+[/.]/.test(source);
}

const documentKind =
  "(?:(?:feature|implementation|technical|product|project|execution|change) )?" +
  "(?:plan|spec|specification|tasks|task list|requirements|design|proposal)(?: document)?";
const onlyKind = new RegExp(`^(?:${documentKind}|readme|todo|index)$`, "i");
const kindBefore = new RegExp(`^(?:${documentKind}|feature|change)(?::| [-–—]) +`, "i");
const kindAfter = new RegExp(`(?:(?::| [-–—]) ${documentKind}| implementation plan)$`, "i");
/** Spec Kit, Kiro and OpenSpec keep each feature in a folder of its name. */
const featureFolders = [
  /(?:^|\/)openspec\/changes\/(?:archive\/)?([^/]+)\//,
  /(?:^|\/)specs\/([^/]+)\/[^/]+$/,
];

/** What a plan is about, where its title may say only what kind of document it is. Null when nothing tells. */
export function featureName(title: { text: string; isTop: boolean } | null, file: string): string | null {
  const named = title?.text.replace(kindBefore, "").replace(kindAfter, "") ?? "";
  const stated = onlyKind.test(named) ? "" : named;
  if (stated && title?.isTop) return stated;
  const path = file.replaceAll("\\", "/");
  const folder = featureFolders.map((pattern) => pattern.exec(path)?.[1]).find(Boolean);
  const stem = title && /([^/]+)\.md$/i.exec(path)?.[1];
  return spelt(folder) || stated || spelt(stem) || null;
}

function spelt(slug: string | null | undefined): string {
  const words = (slug ?? "").replace(/^(\d+[-_])+/, "").replace(/[-_]+/g, " ");
  return onlyKind.test(words) ? "" : words.charAt(0).toUpperCase() + words.slice(1);
}
