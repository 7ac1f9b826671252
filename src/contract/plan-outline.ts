import type { ListItem, Nodes } from "mdast";
import { fromMarkdown } from "mdast-util-from-markdown";
import { toString as plainText } from "mdast-util-to-string";
import { oneLine } from "../platform/text.ts";
import type { Problem } from "./owner-file.ts";
import { mentionsIn, withoutTies } from "./ties.ts";

/** One paragraph's Markdown source. */
export interface Passage {
  text: string;
  line: number;
}

/** Something that a plan asks for, with its details. */
export interface Item {
  /**
   * `listed` stands in a list of criteria, and `stated` is a criterion in any other form. A `step` is work without a
   * box to tick. `uncounted` work is ticked, optional or put off, or a list of criteria speaks for it. What is
   * `loose` stands under a heading that does not say whether it is work.
   */
  kind: "listed" | "stated" | "verification" | "human" | "task" | "step" | "uncounted" | "loose";
  passages: Passage[];
}

interface Outline {
  /** `isTop`: it heads the document, and not a section. Its text is empty where every heading names a section. */
  title: { text: string; isTop: boolean } | null;
  items: Item[];
  /** What stands under a heading such as "Open questions". */
  questions: Passage[];
  /** Every paragraph, for a plan that has no items to go by. */
  passages: Passage[];
  /** A code block or comment that hides the rest of the plan. */
  unclosed: Problem | null;
}

/** What a heading says of the text under it. */
type Role = (typeof titles)[number][0] | "plain";

/** A heading and all that stands under it. */
interface Part {
  heading: Passage;
  role: Role | null;
  depth: number;
  blocks: Nodes[];
  parts: Part[];
}

const questionsTitle =
  /^((\S+ ){0,2}(open|unresolved|outstanding|remaining|clarifying) questions?( \S+){0,4}|questions( (for|to) .*)?|open decisions)$/;

const titles = [
  ["human", /^(human|manual) (checks?|verification|review|tests?|testing|qa)( steps)?$/],
  ["criteria", /^(\S+ )?(acceptance|success|completion|exit) criteri(a|on)( (for|of) .*)?$/],
  ["criteria", /^((additional|more|other|further|extra|done|(non )?functional|technical) )?criteria$/],
  ["criteria", /^(acceptance( tests| scenarios?)?|definition of done|done when)$/],
  ["criteria", /^(akzeptanzkriterien|abnahmekriterien|critères d acceptation|критерии при[её]мки)$/],
  ["criteria", /^(criterios de aceptación|critérios de aceitação|验收标准|受け?入れ?(基準|条件))$/],
  ["verification", /^((automated|final|testing( and)?) )?verification( (steps|plan|checklist))?$/],
  ["verification", /^(how to (verify|test)|verify|test plan)$/],
  ["requirements", /^(((non )?functional|technical|added|modified|removed) )?requirements$/],
  ["requirement", /^(requirement|scenario( outline)?)$/],
  ["phase", /^(phase|step|task|stage|milestone)( ([a-z]|[ivx]+|one|two|three|four|five))?$/],
  ["work", /^((implementation|proposed|required) )?(steps|tasks|task list|changes|to ?dos?)$/],
  ["work", /^(implementation|changes required|what changes|deliverables|(\S+ )?next steps)$/],
  ["work", /^files to (be )?(add|change|create|delete|edit|modify|modified|update)d?( \S+){0,2}$/],
  ["excluded", /^(out of scope|not in scope|non goals?|what we re not doing|later|future( \S+)?)$/],
  ["excluded", /^((for )?examples?|alternatives( considered)?|answers from the owner)$/],
  ["excluded", /^(potential|possible) (enhancements|improvements)$/],
  ["excluded", questionsTitle],
  ["background", /^((\S+ )?notes?|background|rationale|why|assumptions|(critical|relevant) files( .*)?)$/],
  ["topic", /^(context|overview|summary|design|decisions|risks|dependencies|prerequisites|references)$/],
  ["topic", /^(key entities|(\S+ )?files( .*)?)$/],
  ["topic", /^(glossary|impact|clarifications|path conventions|dependencies( and)? execution order)$/],
  ["topic", /^(technical context|constitution check|complexity tracking|project structure)$/],
  ["topic", /^(mvp first|incremental delivery|parallel team strategy)$/],
] as const;

/** These head work too, unless they are the document's title. */
const workSections = [
  /^(((implementation|execution|action) )?plan|implementation (order|details|approach))$/,
  /^((task|work) breakdown|work items|order of (implementation|work)|(proposed |the )?(solution|fix))$/,
  /^((\S+ ){1,2}changes|changes (to|in|by|needed)\b.*)$/,
];
/** Changes that are not for this plan to make. */
const otherChanges =
  /\b(no|why|avoid|breaking|recent|past|previous|existing|upstream|related|completed|optional|possible|deferred|rejected)\b/;
/** These head how things stand, or what was weighed or set aside, even in the midst of work. */
const discussions = [
  /^[\W\d]*(background|context|risks|(the )?problem|current (state|behaviou?r|implementation))\W*$/i,
  /^[\W\d]*(pros|cons|pros (and|&) cons|trade.?offs|options considered)\W*$/i,
  /^(option|alternative) \w\b(?!.*\b(recommended|chosen|preferred|selected)\b)/i,
  /\((rejected|deferred|optional|done|completed)\)/i,
  /[^\w\s]\s*(DONE|COMPLETED)\W*$/,
];

/** Under these headings every statement counts, in whatever form. */
const statedAs: Partial<Record<Role, Item["kind"]>> = {
  criteria: "stated",
  verification: "verification",
  human: "human",
};

/** What a table's row is under the other headings. */
const unmarkedAs: Partial<Record<Role, Item["kind"]>> = {
  work: "step",
  phase: "step",
  requirements: "step",
  plain: "loose",
};

const besideQuestions: Role[] = ["work", "requirements", "verification", "human"];

/** Kiro marks an optional task with a star. */
const taskBox = /^\[([ xX~/>-]?)\](\\?\*)?(?:\s+|$)/;
const requirementId = /^[*_[]*(?:N?FR|REQ|AC|SC)-?\d/;
const obliges = /\b(must|shall)\b/i;
const scenarioStep = /^[*_]*(given|when|then|and|but)\b/i;
const userStory = /^[*_]*(user story|objective|as an?)\b/i;
const listMarker = /^\s*(?:[-*+]|\d+[.)])\s+/;
const startsStatement = /^\s*(?:[-*+]\s|\(?(?:\d+|[a-z])\)\s|Scenario\b|[*_[]*(?:N?FR|REQ|AC|SC)-?\d)/;
const boldLine = /^(\*\*|__)[^*_]+\1:?\s*$/;
const labelLine = /^\p{L}.{0,60}[:：]\s*$/u;
const groupLabel = /^\S+( \S+)?$|[:：][*_]*$/;
const inlineLabel = /^([^:：\n]{1,40})[:：][*_]*[ \t]+(?=\S)/;
const underline = /^ {0,3}(=+|-+)\s*$/;
const tableRule = /^[\s|:]*-[\s|:-]*$/;
/** A lead-in to the list, a note, or a way to say that there is nothing. */
const aside =
  /[:：][*_\s]*$|\b(the following|(all|each) of these|(criteria|items) below)\b|^[*_(]*(notes?\b|(for )?example\b|e\.g\.|see\s|(none|n\/a|tbd|no changes?( are)? (needed|required))\W*$)/i;
/** An aside that obliges is a criterion, unless it only introduces the others. */
const leadIn = /^.*(?:[:：][*_\s]*$|\b(?:the following|of these|below)\b.*)|^[*_(]*(?:for )?example\b.*/is;
/** Spec Kit's success criteria may measure people or a business, which no change to code can show. */
const ofPeople = [
  /\b(satisfaction|surveys?|surveyed|churn|(adoption|conversion|retention) rates?|first (attempt|try))\b/i,
  /^(?=.*\bsupport (tickets|requests|calls)\b).*\b(reduc|fall|drop|decreas|fewer)/is,
  /\d ?% of (\w+ )?(users|customers|visitors|people|participants)\b/i,
  /\bcan\b.*\b(under|within|less than) \d+ (seconds?|minutes?)\b/is,
];
/** Below the six real levels. */
const boldDepth = 7;
const labelDepth = 8;

/** What a Markdown document asks for, in its order. */
export function outline(markdown: string): Outline {
  const { source, depthByLine } = asMarkdown(markdown);
  const { children } = fromMarkdown(source);
  const root = partsOf(children, depthByLine);
  const below = (part: Part): Part[] => part.parts.flatMap((inner) => [inner, ...below(inner)]);
  const title = below(root).find(({ depth, role }) => depth < labelDepth && !(role && statedAs[role]));
  const isTop = title?.depth === 1;
  return {
    title: title ? { text: title.role && !isTop ? "" : title.heading.text, isTop } : null,
    questions: below(root)
      .filter(({ heading, depth }) => (depth > 1 || heading !== title?.heading) && asks(heading.text))
      .flatMap((part) => questionsIn(part, source)),
    items: readPart(root, "plain", source).sort((a, b) => startOf(a) - startOf(b)),
    passages: children.flatMap((node) => passagesIn(node, source)),
    unclosed: unclosed(children.at(-1), source),
  };
}

export function startOf({ passages }: Item): number {
  return passages[0]?.line ?? 1;
}

function asks(title: string): boolean {
  return questionsTitle.test(wordsOf(title));
}

/** A question takes what is nested in it along, since that is usually its choices. */
function questionsIn({ blocks, parts }: Part, source: string): Passage[] {
  const joined = ([lead, ...rest]: Passage[]): Passage[] =>
    lead ? [{ ...lead, text: [lead, ...rest].map(({ text }) => text.replace(taskBox, "")).join(" ") }] : [];
  const own = blocks.flatMap((block) => {
    if (block.type === "list")
      return block.children.flatMap((item) =>
        boxOf(item) === "closed" ? [] : joined(passagesIn(item, source)),
      );
    const statements = passagesIn(block, source).flatMap(statementsIn);
    const isAlone = blocks.length === 1 && parts.length === 0;
    return statements.filter(({ text }) => isAlone || /[?？]/.test(text) || isTable(block, source));
  });
  const inner = parts.flatMap((part) => {
    const isOne = /[?？]|^(Q|Question )?\d/.test(part.heading.text);
    if (/^(resolved|answered|decided)/i.test(part.heading.text)) return [];
    if (part.role && part.role !== "phase") return [];
    return isOne ? joined(allPassages(part, source)) : questionsIn(part, source);
  });
  return [...own, ...inner];
}

function allPassages({ heading, blocks, parts }: Part, source: string): Passage[] {
  const inner = parts.flatMap((part) => (part.role === "excluded" ? [] : allPassages(part, source)));
  return [heading, ...blocks.flatMap((block) => passagesIn(block, source)), ...inner];
}

function isTable(block: Nodes, source: string): boolean {
  const rows = block.type === "paragraph" ? (passagesIn(block, source)[0]?.text.split("\n") ?? []) : [];
  return rows.some((row) => row.includes("|") && tableRule.test(row));
}

/** Makes headings and list items of the lines that people use as such. Every line keeps its number. */
function asMarkdown(markdown: string): { source: string; depthByLine: Map<number, number> } {
  const depthByLine = new Map<number, number>();
  const lines = markdown.split("\n").map((written, index, all) => {
    const line = written
      .replace(/^\s*(?:<details[^>]*>\s*)?<summary>(?:<\w+>)?([^<]+)(?:<\/\w+>)+\s*$/, "**$1**")
      .replace(/^\s*<\/?(?:details|div|ul|ol)\b[^>]*>\s*$/, "")
      .replace(/^\s*<li>(.*?)(?:<\/li>)?$/, "- $1")
      .replace(/^(\s*)[•◦▪▫‣⁃●○■・]\s*/, "$1- ")
      .replace(/^(\s*)(?:[-*+] )?(?:[☐□]|\[ \](?= ))\s*/, "$1- [ ] ");
    const isBold = boldLine.test(line) && !requirementId.test(line);
    const isWrapped =
      /^\p{Ll}/u.test(line) && all[index - 1]?.trim() && !listMarker.test(all[index + 1] ?? "");
    const isTitle =
      /^\p{L}/u.test(line) && !isWrapped && !inlineLabel.test(line) && statedAs[roleOf(line) ?? "plain"];
    if (!(isBold || isTitle || labelLine.test(line)) || underline.test(all[index + 1] ?? "")) return line;
    depthByLine.set(index + 1, isBold ? boldDepth : labelDepth);
    return `###### ${line}`;
  });
  return { source: lines.join("\n"), depthByLine };
}

function partsOf(nodes: Nodes[], depthByLine: Map<number, number>): Part {
  const root: Part = { heading: { text: "", line: 1 }, role: null, depth: 0, blocks: [], parts: [] };
  const open = [root];
  for (const [index, node] of nodes.entries()) {
    const current = open.at(-1) ?? root;
    if (node.type !== "heading") {
      current.blocks.push(node);
      // A label such as "Example:" covers one list or block, and the criteria go on after it.
      const isAside = current.role === "excluded" || current.role === "background";
      if (isAside && current.depth >= boldDepth && node.type !== "paragraph") open.pop();
      continue;
    }
    const heading = { text: plainText(node, { includeHtml: false }), line: lineOf(node) };
    const depth = depthByLine.get(heading.line) ?? node.depth;
    const isSection = root.parts.length > 0 && depth > 1 && depth < boldDepth;
    const above = open.filter((outer) => outer.depth > 1 && outer.depth < depth);
    const role = roleOf(heading.text) ?? (isSection ? roleAmong(heading.text, above) : null);
    // "All of these hold:" and "And for imports:" go on with a section, and "Done when" closes its own phase.
    const continues = ({ role: outer, blocks, depth: outerDepth }: Part) =>
      role === "criteria"
        ? outer === "phase" && outerDepth === depth && (depth >= boldDepth || hasPhase(nodes.slice(index)))
        : !role && depth >= boldDepth && outer && (outer === "criteria" || !blocks.some(isList));
    const parent = open.findLast((outer) => outer.depth < depth || continues(outer)) ?? root;
    open.splice(open.indexOf(parent) + 1);
    const own = isNumberedStep(heading.text, role, open) ? null : role;
    const part: Part = { heading, role: own, depth, blocks: [], parts: [] };
    // Work that stands among open questions is read as if it stood beside them.
    const asking =
      role && besideQuestions.includes(role) ? open.findIndex((each) => asks(each.heading.text)) : -1;
    (open[asking - 1] ?? parent).parts.push(part);
    open.push(part);
  }
  return root;
}

/** For a section whose title has no role wherever it stands. What is `plain` again is reported, and not asked for. */
function roleAmong(title: string, above: Part[]): Role | null {
  const discusses = (text: string) => discussions.some((pattern) => pattern.test(text));
  const outer = above.findLast((part) => part.role)?.role;
  if (discusses(title)) return outer === "work" || outer === "phase" ? "plain" : null;
  const words = wordsOf(title);
  const isWork = workSections.some((pattern) => pattern.test(words)) && !otherChanges.test(words);
  return isWork && !above.some(({ heading }) => discusses(heading.text)) ? "work" : null;
}

/** "2. Release notes" among steps is a step. "3.1 Overview" under "3. Implementation" only numbers a section. */
function isNumberedStep(title: string, role: Role | null, above: Part[]): boolean {
  const outer = above.findLast((part) => part.role);
  if (outer?.role !== "work" && outer?.role !== "phase") return false;
  const number = /^\d/.test(outer.heading.text) ? /^\d+[.)]\s/ : /^\d[\d.]*\)?\s/;
  return (role === "topic" || role === "background") && outer.depth > 1 && number.test(title);
}

function hasPhase(nodes: Nodes[]): boolean {
  return nodes.some((node) => node.type === "heading" && roleOf(plainText(node)) === "phase");
}

function roleOf(title: string): Role | null {
  const words = wordsOf(title);
  return titles.find(([, pattern]) => pattern.test(words))?.[0] ?? null;
}

/** Numbers, emoji, punctuation and a remark in brackets or after a dash are no part of a title. */
function wordsOf(title: string): string {
  const [name = ""] = title
    .normalize()
    .toLowerCase()
    .replace(/^(?:session|sprint|iteration|wave)(?= \d\d?\b)/, "phase")
    .replace(/^((?:phase|step|task|stage|milestone|requirement|scenario) \d).*/, (all, start) =>
      /criteria\W*$/.test(all) ? "criteria" : start,
    )
    .split(/\(|（|:\s+\S|\s[-–—]\s/, 1);
  return oneLine(name.replace(/\P{L}+/gu, " "));
}

/** A heading such as "Phase 1" or "Files" only groups what stands among criteria, or among what is out of scope. */
function roleWithin(outer: Role, own: Role | null): Role {
  if (own === "criteria" || own === "excluded") return own;
  if (!own || outer === "excluded") return outer;
  if (own === "human" || own === "background") return own;
  if (own === "topic") return statedAs[outer] ? outer : "background";
  if (own === "verification") return outer === "criteria" ? outer : own;
  return statedAs[outer] ? outer : own;
}

function readPart(part: Part, outer: Role, source: string): Item[] {
  const role = roleWithin(outer, part.role);
  // A document's title, such as "Design", says nothing of its sections.
  const handedDown = part.depth === 1 && !statedAs[role] ? "plain" : role;
  const inner = part.parts.map((each) => ({ role: each.role, items: readPart(each, handedDown, source) }));
  const isRequirement = part.role === "requirement" && role !== "excluded";
  const wording = isRequirement ? part.blocks.filter(isWording) : [];
  const rest = part.blocks.filter((block) => !wording.includes(block));
  const items = [...readBlocks(rest, role, source), ...inner.flatMap((each) => each.items)];

  // A heading may be the item itself: a requirement, a scenario, a step, or one that names a check.
  const details = wording.flatMap((block) => passagesIn(block, source));
  const isTied = role !== "excluded" && isTie(part.heading);
  if (isRequirement && (details.length > 0 || items.length === 0 || isTied))
    items.push({ kind: statedAs[role] ?? "stated", passages: [part.heading, ...details] });
  else if (isTied || (items.length === 0 && isBareCriterion(part, role)))
    items.push({ kind: statedAs[role] ?? "stated", passages: [part.heading] });
  else if (isStep(part, role) && items.every(({ kind }) => kind === "step" || kind === "loose"))
    return [{ kind: "step", passages: allPassages(part, source) }];
  else if (role === "work" && items.length === 0) {
    const prose = part.blocks.flatMap((block) => passagesIn(block, source));
    if (prose.some(({ text }) => !aside.test(text))) return [{ kind: "step", passages: prose }];
  } else if (role === "plain" && items.length === 0 && mayBeWork(part))
    return [{ kind: "loose", passages: [part.heading] }];

  const isSpokenFor = inner.some(
    (each) => each.role === "criteria" && each.items.some(({ kind }) => kind === "listed"),
  );
  return items.flatMap((item): Item[] => {
    if (item.kind === "uncounted" && asks(part.heading.text)) return [];
    return [
      isSpokenFor && (item.kind === "task" || item.kind === "step") ? { ...item, kind: "uncounted" } : item,
    ];
  });
}

function mayBeWork({ role: own, heading, depth }: Part): boolean {
  return own === "plain" || (depth > 2 && /^\d+[.)]\s/.test(heading.text));
}

function isBareCriterion({ role: own, heading, depth, blocks }: Part, role: Role): boolean {
  const isBare = !own && depth < labelDepth && !blocks.some(({ type }) => type === "paragraph");
  return role === "criteria" && isBare && !aside.test(heading.text);
}

function isStep({ role: own, depth, parts }: Part, role: Role): boolean {
  const isWhole = parts.every((part) => part.depth >= boldDepth && part.role !== "phase");
  const isOfPhase = role === "phase" && (own === role || (!own && depth < boldDepth));
  return isWhole && depth < labelDepth && (role === "work" ? !own : isOfPhase);
}

/** What a requirement or scenario says itself, as against a list of further criteria. */
function isWording(block: Nodes): boolean {
  if (block.type === "list") return scenarioStep.test(plainText(block));
  return block.type === "paragraph" && !userStory.test(plainText(block));
}

function readBlocks(blocks: Nodes[], role: Role, source: string): Item[] {
  const items: Item[] = [];
  let isFooter = false;
  let announced: Role | null = null;
  for (const block of blocks) {
    // What follows a rule without a heading is a footer.
    isFooter = block.type === "thematicBreak" || (isFooter && block.type === "paragraph");
    if (block.type !== "paragraph" && block.type !== "code")
      items.push(...itemsIn(block, announced ?? role, source));
    announced = null;
    for (const passage of role === "excluded" ? [] : proseIn(block, role, source).flatMap(statementsIn)) {
      const labelled = roleOf(inlineLabel.exec(passage.text)?.[1] ?? "");
      if (labelled === "criteria" || labelled === "human") announced = labelled;
      const kind =
        statedAs[labelled ?? "plain"] ??
        (isFooter || labelled === "excluded" ? undefined : statedAs[role]) ??
        (isRequired(passage.text, role) ? "stated" : undefined) ??
        (isTable(block, source) ? unmarkedAs[role] : undefined);
      if (!kind) continue;
      if (!withoutTies(passage.text)) items.at(-1)?.passages.push(passage);
      else if (!aside.test(passage.text) || isTie(passage) || obliges.test(passage.text.replace(leadIn, "")))
        items.push({ kind, passages: [passage] });
    }
  }
  return items;
}

function isRequired(text: string, role: Role): boolean {
  return requirementId.test(text) ? role !== "background" : role === "requirements" && obliges.test(text);
}

/** Code is an example, except for Gherkin and a list that is only indented too far. */
function proseIn(block: Nodes, role: Role, source: string): Passage[] {
  if (block.type === "paragraph") return passagesIn(block, source);
  if (block.type !== "code" || !statedAs[role]) return [];
  if (!isFenced(block, source))
    return listMarker.test(block.value) ? [{ text: block.value, line: lineOf(block) }] : [];
  const start = block.value.search(/^[ \t]*(Scenario\b.*:|Given )/m);
  const line = lineOf(block) + block.value.slice(0, start).split("\n").length;
  return start < 0 ? [] : [{ text: block.value.slice(start), line }];
}

/** A table's rows, or a paragraph cut where a line starts a statement of its own. */
function statementsIn({ text, line }: Passage): Passage[] {
  const rows = text.split("\n");
  const headerEnd = rows.findIndex((row) => row.includes("|") && tableRule.test(row)) + 1;
  const statements: Passage[] = [];
  for (const [index, row] of rows.entries()) {
    const last = statements.at(-1);
    if (headerEnd > 0 && index >= headerEnd) {
      const cells = row.split(/(?<!\\)\|/).map((cell) => cell.replaceAll("\\|", "|").trim());
      statements.push({ text: cells.filter(Boolean).join(" — "), line: line + index });
    } else if (index >= headerEnd - 2 && index < headerEnd) continue;
    else if (last && !startsStatement.test(row) && !roleOf(inlineLabel.exec(row)?.[1] ?? ""))
      last.text += `\n${row}`;
    else statements.push({ text: row.replace(listMarker, ""), line: line + index });
  }
  return statements;
}

function itemsIn(node: Nodes, role: Role, source: string, isNumbered = false): Item[] {
  const inner = (within: Role) =>
    childrenOf(node).flatMap((child) => itemsIn(child, within, source, isList(node) && !!node.ordered));
  if (node.type !== "listItem") return inner(role);
  const titled = node.children.length > 1 && !boxOf(node) && roleOf(plainText(node.children[0]));
  if (titled && (statedAs[titled] || (titled === "excluded" && !statedAs[role]))) return inner(titled);
  const kind = kindOf(node, role, source, isNumbered);
  if (!kind) return inner(role);
  if (kind === "loose") {
    const within = inner(role);
    const own: Item = { kind, passages: passagesIn(node, source).slice(0, 1) };
    return within.some((item) => item.kind !== "loose") ? [own, ...within] : [own];
  }

  // What is nested is detail, unless it names a check of its own or is a task within a task.
  const nested: ListItem[] = [];
  const standsAlone = (each: Nodes) => {
    if (each.type !== "listItem") return false;
    const lead = leadOf(each, source);
    const isOwn = (isTie(lead) && withoutTies(lead.text) !== "") || (!statedAs[role] && boxOf(each) !== null);
    if (isOwn) nested.push(each);
    return isOwn;
  };
  const passages = node.children
    .flatMap((child) => passagesIn(child, source, standsAlone))
    .map(({ text, line }) => ({ text: text.replace(taskBox, ""), line }))
    .filter(({ text }) => text.trim());
  const isTied = passages.some(isTie) && role !== "excluded" && !statedAs[role];
  const own: Item[] = passages.length > 0 ? [{ kind: isTied ? "stated" : kind, passages }] : [];
  const within = nested.flatMap((each) => itemsIn(each, role, source));
  // A mere label over such items could never be proven itself.
  const isLabel = kind === "listed" && passages.length === 1 && !passages.some(isTie);
  if (!isLabel || within.length === 0 || !groupLabel.test(passages[0]?.text ?? ""))
    return [...own, ...within];
  return within.map((item) => ({ ...item, passages: [...passages, ...item.passages] }));
}

/** Null for an item that asks for nothing. */
function kindOf(item: ListItem, role: Role, source: string, isNumbered: boolean): Item["kind"] | null {
  const box = boxOf(item);
  const lead = leadOf(item, source);
  if (role === "excluded") return box && "uncounted";
  if (role === "criteria") return isOutcome(lead) ? "human" : "listed";
  const stated = statedAs[role];
  if (stated) return box === "closed" && stated === "verification" && !isTie(lead) ? "uncounted" : stated;
  if (box) return box === "open" ? "task" : "uncounted";
  if (role === "background") return null;
  if (isTie(lead) || isRequired(lead.text, role) || role === "requirement") return "stated";
  if (role === "requirements" && isNumbered) return "stated";
  return role !== "plain" || obliges.test(lead.text) ? "step" : "loose";
}

function isOutcome(lead: Passage): boolean {
  return /^[*_[]*SC-?\d/.test(lead.text) && !isTie(lead) && ofPeople.some((each) => each.test(lead.text));
}

/** A task in progress is open. One that is done or optional is not. */
function boxOf({ children: [lead] }: ListItem): "open" | "closed" | null {
  const [box, mark = "", optional] = (lead?.type === "paragraph" && taskBox.exec(plainText(lead))) || [];
  if (!box) return null;
  return optional || /x/i.test(mark) ? "closed" : "open";
}

function unclosed(last: Nodes | undefined, source: string): Problem | null {
  if (last?.type !== "code" && last?.type !== "html") return null;
  const [, ...rest] = source.slice(last.position?.start.offset, last.position?.end.offset).split("\n");
  const isOpen =
    last.type === "code"
      ? isFenced(last, source) && !/^ {0,3}(```+|~~~+)\s*$/.test(rest.at(-1) ?? "")
      : last.value.startsWith("<!--") && !last.value.includes("-->");
  if (!isOpen) return null;
  const what = last.type === "code" ? "code block" : "comment";
  return { line: lineOf(last), message: `This ${what} is never closed, so it hides the rest. Close it.` };
}

function isFenced(code: Nodes, source: string): boolean {
  return /^(```|~~~)/.test(source.slice(code.position?.start.offset));
}

function leadOf({ children: [lead] }: ListItem, source: string): Passage {
  return (lead?.type === "paragraph" && passagesIn(lead, source)[0]) || { text: "", line: 1 };
}

function isTie(passage: Passage): boolean {
  return mentionsIn(passage).length > 0;
}

function isList(node: Nodes) {
  return node.type === "list";
}

function passagesIn(node: Nodes, source: string, skip?: (node: Nodes) => boolean): Passage[] {
  if (skip?.(node)) return [];
  if (node.type !== "paragraph") return childrenOf(node).flatMap((child) => passagesIn(child, source, skip));
  const text = node.children
    .filter((child) => !(child.type === "html" && child.value.startsWith("<!--")))
    .map(({ position }) => source.slice(position?.start.offset, position?.end.offset))
    .join("");
  return [{ text, line: lineOf(node) }];
}

function childrenOf(node: Nodes): Nodes[] {
  return "children" in node ? node.children : [];
}

function lineOf(node: Nodes): number {
  return node.position?.start.line ?? 1;
}
