const openingFence = /^(`{3,}|~{3,})\s*(markdown|md)?\s*$/i;
const heading = /^#{1,6}\s/;

/** The plan in a reply, without a fence around it or talk before it. "" for an empty reply. */
export function unwrapPlan(reply: string): string {
  const lines = reply.trim().split(/\r\n?|\n/);
  const start = lines.findIndex((line, index) => heading.test(line) || opensFrontMatter(lines, index));
  const plan = fenced(lines, start) ?? lines.slice(opensPlan(lines, start) ? start : 0);
  const text = plan.join("\n").trim();
  return text && `${text}\n`;
}

/** Text above a lesser heading is the plan's own introduction. */
function opensPlan(lines: string[], start: number): boolean {
  return /^(#\s|---)/.test(lines[start] ?? "");
}

function opensFrontMatter(lines: string[], index: number): boolean {
  return lines[index]?.trim() === "---" && /^[\w-]+:/.test(lines[index + 1] ?? "");
}

/** The last fence closes it, since models nest code blocks without lengthening the outer fence. */
function fenced(lines: string[], start: number): string[] | null {
  const opening = start < 0 ? 0 : lines.slice(0, start).findLastIndex((line) => line.trim());
  const [, fence, language] = openingFence.exec(lines[opening] ?? "") ?? [];
  const closesEarlierBlock = !language && lines.slice(0, opening).some((line) => /^(```|~~~)/.test(line));
  if (!fence || closesEarlierBlock) return null;
  const closing = lines.findLastIndex((line) => line.trim() === fence);
  return lines.slice(opening + 1, closing > opening ? closing : undefined);
}
