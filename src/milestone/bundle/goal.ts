import { fromMarkdown } from "mdast-util-from-markdown";
import { toString as textOf } from "mdast-util-to-string";

const frontMatter = /^\s*---\r?\n[\s\S]*?\n---/;
const goalHeading = /^\W*(goals?|objective|purpose|why|summary|overview)\b/i;

/** The first paragraph under a heading such as "Goal", else the plan's opening one. */
export function goalOf(plan: string): string | null {
  const nodes = fromMarkdown(plan.replace(frontMatter, "")).children;
  const heading = nodes.findIndex((node) => node.type === "heading" && goalHeading.test(textOf(node)));
  const first = heading >= 0 ? nodes[heading + 1] : nodes.slice(0, 2).find(({ type }) => type !== "heading");
  return first?.type === "paragraph" ? textOf(first) : null;
}
