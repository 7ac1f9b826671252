import type { Nodes, Parents } from "mdast";
import { fromMarkdown } from "mdast-util-from-markdown";
import { gfmFromMarkdown } from "mdast-util-gfm";
import { gfm } from "micromark-extension-gfm";
import { type ComponentChildren, h } from "preact";
import { useMemo } from "preact/hooks";
import { Icon } from "../parts.tsx";

const frontMatterBlock = /^\s*---[ \t]*\n([\s\S]*?)\n(?:---|\.\.\.)[ \t]*(?:\n|$)/;

/** The page's own headings come first. */
const headingOffset = 2;

/** Makes elements and text only: HTML shows as it was typed, and a link or an image as its words and address. */
export function Markdown({ text }: { text: string }) {
  return useMemo(() => {
    const [block = "", frontMatter] = frontMatterBlock.exec(text) ?? [];
    return (
      <div class="markdown">
        {frontMatter && <pre>{frontMatter}</pre>}
        {bodyOf(text.slice(block.length))}
      </div>
    );
  }, [text]);
}

function bodyOf(markdown: string): ComponentChildren {
  try {
    return nodeOf(fromMarkdown(markdown, { extensions: [gfm()], mdastExtensions: [gfmFromMarkdown()] }));
  } catch {
    // Nesting can be deep enough to overflow the stack. A finding says so.
    return <pre>{markdown}</pre>;
  }
}

const childrenOf = ({ children }: Parents) => children.map(nodeOf);

const plainTags: Partial<Record<Nodes["type"], string>> = {
  paragraph: "p",
  blockquote: "blockquote",
  emphasis: "em",
  strong: "strong",
  delete: "del",
  table: "table",
  tableRow: "tr",
  tableCell: "td",
  break: "br",
  thematicBreak: "hr",
};

function nodeOf(node: Nodes): ComponentChildren {
  switch (node.type) {
    case "text":
      return node.value;
    case "inlineCode":
      return <code>{node.value}</code>;
    case "html":
      return <code class="quiet prose">{node.value}</code>;
    case "code":
      return <pre>{node.value}</pre>;
    case "heading":
      return h(`h${Math.min(node.depth + headingOffset, 6)}`, null, childrenOf(node));
    case "list":
      return node.ordered ? <ol start={node.start ?? 1}>{childrenOf(node)}</ol> : <ul>{childrenOf(node)}</ul>;
    case "listItem":
      if (typeof node.checked !== "boolean") return <li>{childrenOf(node)}</li>;
      return (
        <li class="task">
          {node.checked ? <Icon icon="check" label="Ticked" /> : <Icon icon="circle" label="Not ticked" />}
          {childrenOf(node)}
        </li>
      );
    case "link": {
      const [first] = node.children;
      const isBare = first?.type === "text" && node.url.endsWith(first.value);
      return [childrenOf(node), !isBare && <Address url={node.url} />];
    }
    case "image":
      return [node.alt, <Address url={node.url} />];
    case "imageReference":
      return node.alt;
    case "definition":
      return <p class="quiet">{`[${node.label}]: ${node.url}`}</p>;
    case "footnoteReference":
      return <sup>{node.label}</sup>;
    default: {
      const tag = plainTags[node.type];
      const children = "children" in node ? childrenOf(node) : null;
      return tag ? h(tag, null, children) : children;
    }
  }
}

function Address({ url }: { url: string }) {
  return <span class="quiet"> ({url})</span>;
}
