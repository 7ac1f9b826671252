import { clip, oneLine } from "../../platform/text.ts";
import type { Span } from "../change/code.ts";
import { grammarOf } from "../syntax.ts";
import {
  above,
  callOf,
  child,
  core,
  isBlock,
  isFunction,
  isIf,
  isLogging,
  isString,
  type Node,
  parts,
  passesErrorOn,
  type Statement,
  statementsIn,
} from "./statements.ts";

/** Text to put in place of a span of the changed file. */
export interface Splice extends Span {
  text: string;
}

export interface Mutant extends Splice {
  /** What was done, as a short sentence for a person. */
  tried: string;
  /** Where it is, if that is a later line of its statement and counts for no other. */
  line?: number;
}

/** How a language spells each mutation. Code is switched off rather than deleted where an unused name would not compile. */
interface Table {
  /** Whether any value may stand anywhere. */
  isDynamic: boolean;
  forced: (condition: string, to: boolean) => string;
  removed: (statement: string) => string;
  /** A statement that fails on a condition, by default always. The code after it still counts as reachable. */
  fail: (condition?: string) => string;
  /** A statement after which a parameter's value is gone. */
  discarded: (name: string, type: string) => string;
  /** The empty value of a declared type, in place of `value`. */
  emptied: (value: string, type: string) => { text: string; name: string } | undefined;
  /** A statement after which a parameter is a copy of what the caller gave. */
  copied?: (name: string) => string;
  /** Methods whose result can be replaced by their receiver. */
  methods?: RegExp;
  /** Functions whose result can be replaced by their first argument. */
  functions?: RegExp;
  unwrapped?: (call: string, value: string) => string;
  opposites: [string, string][];
  /** Methods that give something else in place of a failure, and the same call made to fail. */
  fallbacks?: [call: RegExp, failing: (call: string) => string][];
  /** Throws the caught error on, unless it is of the first kind that the handler met. */
  narrowed?: (error: string) => string;
}

const forced = (condition: string, to: boolean) => `((${condition}) ${to ? "|| true" : "&& false"})`;

const dynamicallyEmptied = (cast: string) => (value: string) => {
  const empty = /^(null|undefined|None)$/.test(value) ? "1" : "0";
  return { text: `(${empty}${cast})`, name: `\`${empty}\`` };
};

const javascript: Table = {
  isDynamic: true,
  forced,
  copied: (name) => `${name} = Object.assign(Array.isArray(${name}) ? [] : {}, ${name});`,
  removed: () => "{}",
  fail: (condition = "Date.now()") => `if (${condition}) throw new Error();`,
  discarded: (name) => `${name} = Object();`,
  emptied: dynamicallyEmptied(""),
  methods:
    /^(trim(Start|End)?|to(Lower|Upper)Case|normalize|filter|sort|toSorted|reverse|toReversed|replace(All)?|pad(Start|End)|slice|substring)$/,
  functions: /^(Math\.(abs|round|floor|ceil|trunc)|(en|de)codeURI(Component)?|structuredClone)$/,
  opposites: [["some", "every"]],
  narrowed: (error) =>
    `{ const { code, constructor: type } = Object(${error}), kind = code ?? type; if ((Object(globalThis).firstKind ??= kind) !== kind) throw ${error}; }`,
};
const typescript: Table = { ...javascript, emptied: dynamicallyEmptied(" as any") };

/** By the name of the grammar. */
const tables: Record<string, Table> = {
  javascript,
  typescript,
  tsx: typescript,
  python: {
    isDynamic: true,
    forced: (condition, to) => `((${condition}) ${to ? "or True" : "and False"})`,
    copied: (name) => `${name} = ${name}.copy()`,
    removed: () => "pass",
    fail: (condition = "True") => `if (${condition}): raise RuntimeError`,
    discarded: (name) => `del ${name}`,
    emptied: dynamicallyEmptied(""),
    narrowed: () =>
      'if vars(__import__("sys")).setdefault("first_kind", __import__("sys").exc_info()[0]) is not __import__("sys").exc_info()[0]: raise',
    methods:
      /^([lr]?strip|lower|upper|casefold|title|capitalize|replace|remove(pre|suf)fix|[lr]just|zfill|quantize)$/,
    functions: /^(abs|round|sorted|reversed|math\.(floor|ceil)|(copy\.)?deepcopy)$/,
    opposites: [["any", "all"]],
  },
  go: {
    isDynamic: false,
    forced,
    copied: (name) => `${name} = append(${name}[:0:0], ${name}...);`,
    removed: (statement) => `if false { ${statement} }`,
    fail: (condition = "true") => `if ${condition} { panic(0) };`,
    discarded: (name, type) => `${name} = *new(${type});`,
    emptied: (value, type) => ({
      text: `func() (zero ${type}) { var _ ${type} = ${value}; return }()`,
      name: type === "error" ? "`nil`" : "its zero value",
    }),
    functions: /^(strings\.(Trim\w*|To(Lower|Upper)|Replace(All)?)|math\.(Abs|Round|Floor|Ceil))$/,
    unwrapped: (call, value) => `([]${call.startsWith("math") ? "float64" : "string"}{${call}, ${value}})[1]`,
    opposites: [["min", "max"]],
  },
  rust: {
    isDynamic: false,
    forced,
    removed: (statement) => `if false { ${statement}; }`,
    fail: (condition = "true") => `if ${condition} { panic!() };`,
    discarded: (name) => `let _ = { ${name} };`,
    emptied: (value, type) =>
      /^([iuf](\d+|size)|String|&('\w+ )?str|(Vec|VecDeque|Option|(Hash|BTree)(Map|Set))<.*)$/s.test(type)
        ? { text: `(if false { ${value} } else { Default::default() })`, name: "its type's default" }
        : undefined,
    methods: /^(trim(_start|_end)?(_matches)?|abs|round|floor|ceil|rev|filter|skip|take|min|max|clamp)$/,
    opposites: [["any", "all"]],
    fallbacks: [
      [/^\.ok\(\)$/, () => ".map_err(|_| -> () { panic!() }).ok()"],
      [/^\.unwrap_or(_default|_else)?\(/, () => ".into_iter().next().unwrap()"],
      [
        /^\.filter_map\(|^\.flat_map\([^()]*(parse|read|load|try_)/,
        (call) => `${call.replace(/\w+/, "map")}.map(|each| each.into_iter().next().unwrap())`,
      ],
    ],
  },
  java: {
    isDynamic: false,
    forced,
    removed: (statement) => `{ if (false) { ${statement} } }`,
    fail: (condition = "true") => `if (${condition}) throw new Error();`,
    discarded: (name, type) => `${name} = (new ${type.replace(/<.*>/, "")}[1])[0];`,
    emptied: (value, type) => {
      const empty = /^(int|long|double|float)$/.test(type)
        ? "0"
        : /^[A-Z]|\]$/.test(type)
          ? "null"
          : undefined;
      return empty ? { text: `(true ? ${empty} : (${value}))`, name: `\`${empty}\`` } : undefined;
    },
    methods:
      /^(trim|strip(Leading|Trailing)?|to(Lower|Upper)Case|filter|sorted|distinct|reversed|limit|skip|replace(All)?|substring|abs|negate|setScale)$/,
    functions: /^Math\.(abs|floor|ceil)$/,
    opposites: [["anyMatch", "allMatch"]],
    fallbacks: [[/^\.orElse(Get)?\(/, () => ".get()"]],
    narrowed: (error) =>
      `if (!System.getProperties().computeIfAbsent("firstKind", firstKind -> ${error}.getClass().getName()).equals(${error}.getClass().getName())) throw new Error(${error});`,
  },
};

/** What the change did around a statement. */
export interface Surroundings {
  source: string;
  /** The nodes of the statements that stood in its place. */
  replaced: Node[];
  /** Those of all the statements that its function lost. */
  lost: Node[];
  /** The text of all the file's new lines, into which old code may have moved. */
  added: string;
}

/** What an operator works with. */
interface Site extends Surroundings {
  table: Table;
  statement: Statement;
}

type Operator = (node: Node, site: Site) => Mutant[];

/** The most telling first: a weak test misses the early ones, while only a missing test misses the late ones. */
const operators: Operator[] = [
  narrowHandler,
  discardParameter,
  restoreCondition,
  restoreCall,
  restoreDetail,
  failInLostCase,
  failWhenEmpty,
  copyArgument,
  dropOperand,
  dropFallback,
  heedError,
  widenEquality,
  moveBoundary,
  shiftArgument,
  dropCall,
  forceCondition,
  emptyPart,
  stopLoop,
  changeLiteral,
  removeStatement,
  rethrow,
  swapArithmetic,
];
const maxMutants = 4;
/** A longer statement is a table of data, and its start stands for the rest. */
const maxNodes = 300;

/** A few ways to break a statement. The parts of it that are among the `replaced` nodes did not change, and are spared. */
export function mutantsOf(path: string, statement: Statement, surroundings: Surroundings): Mutant[] {
  const table = tables[grammarOf(path) ?? ""];
  if (!table) return [];
  const site = { ...surroundings, table, statement };
  const whole = core(statement.node);
  if (passesErrorOn(whole)) return restoreCondition(whole, site);
  const nodes = statement.nodes
    .filter((node) => node === whole || (node.isNamed && !wasThere(node, site.replaced)))
    .slice(0, maxNodes)
    .filter((node) => !isTuning(node, whole));
  // Every kind gets two turns before any gets a third.
  const mutants = operators
    .flatMap((operator) =>
      nodes.flatMap((node) => operator(node, site)).map((mutant, turn) => ({ mutant, turn })),
    )
    .sort((a, b) => Math.floor(a.turn / 2) - Math.floor(b.turn / 2))
    .slice(0, maxMutants)
    .map(({ mutant }) => mutant);
  // What stands before a statement breaks nothing of its own.
  if (mutants.some(({ end }) => end > whole.start)) return mutants;
  const emptied = emptyValue(whole, site);
  return [...mutants, ...(emptied.length > 0 ? emptied : fail(site))];
}

const compact = ({ text }: Node) => text.replace(/\s/g, "");
const knownTexts = new WeakMap<Node[], Set<string>>();

function wasThere(node: Node, replaced: Node[]): boolean {
  if (!knownTexts.has(replaced)) knownTexts.set(replaced, new Set(replaced.map(compact)));
  return knownTexts.get(replaced)?.has(compact(node)) ?? false;
}

export const quoted = ({ text }: { text: string }) => `\`${clip(oneLine(text).replaceAll("`", "'"), 60)}\``;
const replace = ({ start, end }: Span, text: string, tried: string): Mutant => ({ start, end, text, tried });
const operatorOf = (node: Node) => node.children.find(({ field }) => /^operators?$/.test(field ?? ""));
const isLogical = (node: Node) => /^(&&|\|\||and|or)$/.test(operatorOf(node)?.text ?? "");
const isComparison = (node: Node) =>
  /^([<>]=?|[=!]==?|(not )?in|is( not)?|instanceof)$/.test(operatorOf(node)?.text ?? "") &&
  /^(binary|comparison)_/.test(node.type);
const isNumber = ({ type }: Node) =>
  /^(number|integer|float|(int|integer|float|decimal_\w+)_literal)$/.test(type);
const isLoop = ({ type }: Node) => /^((enhanced_)?for|for_in|while)_(statement|expression)$/.test(type);
const isJump = (node: Node) =>
  /^(return|throw|raise|break|continue)_|^(panic|bail|todo|unimplemented)$/.test(
    callOf(node)?.callee ?? node.type,
  );

/** A node with the brackets around it. */
function bracketed(node: Node): Node {
  return node.parent?.type === "parenthesized_expression" ? bracketed(node.parent) : node;
}

/** Whether the node is what an `if`, a loop, a filter or a conditional expression asks. */
function isCondition(node: Node): boolean {
  const outer = bracketed(node);
  const { parent, field } = outer;
  if (!parent || /^switch_|^let_/.test(parent.type) || /^let_/.test(node.type)) return false;
  return (
    field === "condition" ||
    parent.type === "if_clause" ||
    (parent.type === "conditional_expression" && parts(parent)[1] === outer)
  );
}

/** The `if` or conditional expression whose condition holds the node, and what it then does. */
function branchOf(node: Node): { branch: Node; taken: Node[] } | undefined {
  const condition = isCondition(node) ? node : above(node, (each) => isCondition(each) || isBlock(each));
  const branch = condition && !isBlock(condition) ? bracketed(condition).parent : undefined;
  const first =
    child(branch, "consequence") ??
    (branch?.type === "conditional_expression" ? parts(branch)[0] : undefined);
  return branch && { branch, taken: statementsIn(first).map(core) };
}

/** Sizes, waits, bases and encodings, which change how well code runs and seldom what it gives. */
function isTuning(node: Node, whole: Node): boolean {
  const tuning =
    /^(Parse|Format)(Int|Uint|Float)$|radix|capacity|reserve|^make$|\.Grow$|StringBuilder$|^new (Array|Hash|Linked)\w+(<.*>)?$|sleep|timeout|buf(fer)?_?size|chunk_?size|encoding/i;
  for (let inner = node; inner !== whole && inner.parent; inner = inner.parent) {
    const { parent, field } = inner;
    const name =
      field === "arguments"
        ? callOf(parent)
            ?.callee.split(/\.(?!Grow)/)
            .at(-1)
        : /^(value|right)$/.test(field ?? "") && !operatorOf(parent)
          ? parts(parent).find(({ type }) => /identifier$/.test(type))?.text
          : undefined;
    if (name && tuning.test(name) && !above(node, (each) => isFunction(each) && each.start > parent.start))
      return true;
  }
  return false;
}

const extreme = /^(Math\.)?(min|max)$/;
const cache = /\b_*(memo|cached?\b|\w+Cache\b|\w+_cache\b)/;
const emptiness =
  /^(!|not )[\w.]+$|(length|size|len\(.*\)|(len|size|length)\(\)) ===? 0$|\.is_?empty\(\)$|===? (""|'')$/i;
const sameObject = /^((self|this) (is|===?) \w+|\w+ (is|===?) (self|this))$/;

/** A way out that only saves work: the code after it would give the same. */
function isShortcut(node: Node, { source }: Site): boolean {
  const { branch, taken } = branchOf(node) ?? {};
  const [only] = taken ?? [];
  if (!branch || !only || !isIf(branch) || !/^(return|continue)_/.test(only.type)) return false;
  const condition = core(child(branch, "condition") ?? node).text;
  if (sameObject.test(condition) && /^return ([tT]rue|0);?$/.test(only.text)) return true;
  const comment = source.slice(Math.max(0, branch.start - 120), only.start);
  const givesNothing =
    /^(continue|return( (\[\]|\{\}|""|''|0|nil|nil, nil|Ok\(\(\)\)|[\w:]+::new\(\)|[a-z_]\w*))?);?$/.test(
      only.text,
    ) && !/(null|false|true|undefined);?$/.test(only.text);
  return (
    /fast.path|short.?cut|optimi[sz]/i.test(comment) ||
    (cache.test(condition) && cache.test(only.text)) ||
    (emptiness.test(condition) && givesNothing && only.type !== "continue_statement")
  );
}

/** A condition that only spares a loop over nothing, or a cut that would take nothing off. */
function guardsIdleWork(node: Node, { table }: Site): boolean {
  const { branch, taken: [work, ...others] = [] } = branchOf(node) ?? {};
  if (!work || others.length > 0 || child(branch, "alternative")) return false;
  const [, list, limit] = /^(?:len\()?([\w.]+?)(?:\)|\.length|\.len\(\)) > ([\w.]+)$/.exec(node.text) ?? [];
  const cuts = [
    `${list} = ${list}.slice(0, ${limit})`,
    `${list} = ${list}[:${limit}]`,
    `${list}.truncate(${limit})`,
  ];
  if (!isLoop(work)) return cuts.includes(work.text);
  const subject =
    /^(?:len\(([\w.]+)\)|([\w.]+)\.(?:length|(?:len|size)\(\)))(?: (?:>|!==?) 0)?$|^!([\w.]+)\.is_?[eE]mpty\(\)$/
      .exec(node.text)
      ?.slice(1)
      .find(Boolean) ?? (table.isDynamic ? undefined : /^([\w.]+) != nil$/.exec(node.text)?.[1]);
  return subject !== undefined && work.text.slice(0, work.text.indexOf("\n")).includes(subject);
}

function operandsOf(node: Node): Node[] {
  return isLogical(core(node)) ? parts(core(node)).flatMap(operandsOf) : [core(node)];
}

/** Puts back a condition that lost an operand or now reads another variable, which its hunk's other lines would hide. */
function restoreCondition(node: Node, { statement, replaced, added }: Site): Mutant[] {
  const asked = node === core(statement.node) && isIf(node) ? child(node, "condition") : undefined;
  const scope = above(node, isFunction)?.text;
  if (!asked || !scope) return [];
  const condition = core(asked);
  const wordsOf = ({ text }: Node): string[] => text.match(/\w+|\S/g) ?? [];
  const [operands, words] = [operandsOf(condition).map(compact), wordsOf(condition)];
  const isStillAsked = ({ text }: Node) => scope.includes(text) || (/\W/.test(text) && added.includes(text));
  const old = replaced.find((each) => {
    if (!isCondition(each) || isStillAsked(each)) return false;
    const lost = operandsOf(each).filter((operand) => !operands.includes(compact(operand)));
    if (lost.length + operands.length === operandsOf(each).length) return !lost.some(isStillAsked);
    const [other, ...more] = wordsOf(each).filter((word, index) => word !== words[index]);
    const isVariable = /^[a-z_]\w*$/.test(other ?? "") && scope.split(/\W+/).includes(other ?? "");
    return wordsOf(each).length === words.length && more.length === 0 && isVariable;
  });
  return old ? [replace(condition, old.text, `${quoted(condition)} became ${quoted(old)} again`)] : [];
}

/** Puts back a call such as `max` or `.trim()`, or a default, that the change took from around a value. */
function restoreCall(node: Node, { table, statement, lost, added }: Site): Mutant[] {
  const scope = node === core(statement.node) ? above(node, isFunction)?.text : undefined;
  if (!scope) return [];
  const values = statement.nodes.filter(
    ({ field, isNamed }) => isNamed && !/^(left|name|pattern|function|object)$/.test(field ?? ""),
  );
  const isGone = (words: string) => ![scope, added].some((text) => text.includes(words));
  function valuesWithin(old: Node): (Node | undefined)[] {
    const [first, fallback] = parts(old);
    if (/^(\?\?|\|\||or)$/.test(operatorOf(old)?.text ?? "") && table.isDynamic && !branchOf(old))
      return fallback && isGone(fallback.text) ? [first] : [];
    const { callee = "", values: given = [] } = callOf(old) ?? {};
    const name = /\w+$/.exec(callee)?.[0];
    if (!name || !isGone(`${name}(`)) return [];
    if (extreme.test(callee) || table.functions?.test(callee)) return given;
    return /trim|strip|lower|upper|abs/i.test(name) ? [receiverOf(old)] : [];
  }
  return lost.slice(0, maxNodes).flatMap((old) => {
    const kept = valuesWithin(old);
    const isAlike = (each: Node) => !isLiteral(each) && !branchOf(each) === !branchOf(old);
    const value = values.findLast((each) => isAlike(each) && kept.some((inner) => inner?.text === each.text));
    const text = callOf(old) ? old.text : `(${old.text})`;
    return value ? [replace(value, text, `${quoted(value)} became ${quoted(old)} again`)] : [];
  });
}

/** Puts back one operator, or the last arguments of a call, which the fix in the same hunk would hide. */
function restoreDetail(node: Node, { replaced, added }: Site): Mutant[] {
  const [call, operator] = [callOf(node), operatorOf(node)?.text];
  // A boundary is moved anyway, and a stricter operator seldom gives anything else.
  if (!call && /^([<>]=?|[=!]==|\?\?|is( not)?|)$/.test(operator ?? "")) return [];
  const written = (nodes: Node[]) => nodes.map(compact).join();
  const old = replaced.slice(0, maxNodes).find((each) => {
    if (each.type !== node.type) return false;
    const isTriedAnyway = [operator, arithmetic[operator ?? ""]].includes(operatorOf(each)?.text);
    if (!call) return !isTriedAnyway && written(parts(each)) === written(parts(node));
    const { callee, values = [] } = callOf(each) ?? {};
    return (
      callee === call.callee &&
      written(values.slice(0, call.values.length)) === written(call.values) &&
      values
        .slice(call.values.length)
        .some((lost) => !added.includes(lost.text) && !isTuning(parts(lost).at(-1) ?? lost, each))
    );
  });
  if (!old || added.includes(old.text)) return [];
  return [replace(node, old.text, `${quoted(node)} became ${quoted(old)} again`)];
}

export function parametersOf(scope: Node | undefined): { name: string; type: string }[] {
  return parts(child(scope, "parameters")).flatMap((each) => {
    const names = [each, ...each.children].filter(
      ({ type, field }) => type === "identifier" && !/^(value|right)$/.test(field ?? ""),
    );
    return names.map(({ text }) => ({ name: text, type: child(each, "type")?.text ?? "" }));
  });
}

/** Where the old code told some arguments apart and the new does not, a test should still give such arguments. */
function failInLostCase(node: Node, site: Site): Mutant[] {
  const scope = node === core(site.statement.node) ? above(node, isFunction) : undefined;
  if (!scope || scope.type === "constructor_declaration") return [];
  const variablesOf = (each: Node): string[] =>
    each.type === "identifier" && !/^(function|name|attribute)$/.test(each.field ?? "")
      ? [each.text]
      : each.children.flatMap(variablesOf);
  const own = site.statement.tokens.map(({ text }) => text);
  const lost = site.replaced.slice(0, maxNodes).find((old) => {
    if (!isCondition(old) || scope.text.includes(old.text) || /\b(this|self)\b/.test(old.text)) return false;
    const variables = variablesOf(old);
    return variables.every((name) => isAsGiven(name, scope)) && variables.some((name) => own.includes(name));
  });
  if (!lost) return [];
  const tried = `The function was made to fail when ${quoted(lost)}, a case that the old code had`;
  return insertIn(child(scope, "body"), site.table.fail(lost.text), site, tried);
}

/**
 * For removed code that was one guard, a line at `start` that fails in the guard's case. That says more than the guard
 * put back, which goes unnoticed also where it had become needless. `source` is the old text.
 */
export function failInRemovedCase(path: string, gone: Statement[], source: string, start: number): Mutant[] {
  const [guard, ...others] = gone;
  if (!guard || others.some(({ parent }) => parent !== guard)) return [];
  const [table, node] = [tables[grammarOf(path) ?? ""], core(guard.node)];
  const [condition, indent] = [child(node, "condition"), indentOf(guard.node, source)];
  const body = statementsIn(child(node, "consequence")).map(core);
  const isGuard = isIf(node) && isBlock(guard.node.parent ?? node) && body.length === 1 && body.every(isJump);
  if (!table || !condition || indent === undefined || !isGuard) return [];
  if (child(node, "alternative") || child(node, "initializer")) return [];
  const tried = `The code was made to fail when ${quoted(core(condition))}, whose guard was removed`;
  return [replace({ start, end: start }, `${indent}${table.fail(condition.text)}\n`, tried)];
}

const lengthOf = /^(?:\w+\()?(len\((\w+)\)|(\w+)\.(?:length\b(?!\()|(?:len|size)\(\)))/;

/** Code that divides the length of an argument, or by it, has a case of its own when it is given nothing. */
function failWhenEmpty(node: Node, site: Site): Mutant[] {
  const scope = node === core(site.statement.node) ? above(node, isFunction) : undefined;
  if (!scope || !isPublic(scope)) return [];
  const operands = site.statement.nodes.flatMap((each) =>
    /^(\/\/?|%)$/.test(operatorOf(each)?.text ?? "") ? parts(each) : [],
  );
  const [, length, ...names] = operands.map(({ text }) => lengthOf.exec(text)).find(Boolean) ?? [];
  const name = names.find(Boolean);
  if (!length || !name) return [];
  const original = new RegExp(
    `\\b${name} :?= (?:sorted\\(|\\[\\.{3}|slices\\.Clone\\(|(?=\\w+\\.to(?:_vec|Sorted)))(\\w+)[\\]),.]`,
  );
  const given = original.exec(scope.text)?.[1] ?? name;
  if (!isAsGiven(given, scope)) return [];
  const isEmpty = `${length.replace(new RegExp(`\\b${name}\\b`), given)} == 0`;
  const tried = `The function, which divides with a length, was made to fail when \`${given}\` is empty`;
  return insertIn(child(scope, "body"), site.table.fail(isEmpty), site, tried);
}

const altersArgument =
  /^(Object\.assign|sort\.(Ints|Strings|Float64s|Slice\w*)|slices\.(Sort\w*Func|Sort|Reverse))$/;

/** To alter what the caller gave is either the point of a function or a fault, so a test should see it. */
function copyArgument(node: Node, site: Site): Mutant[] {
  const { callee = "", values: [first] = [] } = callOf(node) ?? {};
  const name = altersArgument.test(callee) ? first?.text : /^(\w+)\.(sort|reverse|splice)$/.exec(callee)?.[1];
  const scope = name ? above(node, isFunction) : undefined;
  if (!name || !scope || !site.table.copied || !isPublic(scope) || !isAsGiven(name, scope)) return [];
  // Rest parameters are a copy already, and to sort by a column's name gives a new table.
  const isHarmless = scope.text.includes(`...${name}`) || (first !== undefined && isString(first));
  if (isHarmless || site.lost.some((old) => callOf(old)?.callee === callee)) return [];
  const tried = `The function, which alters the caller's \`${name}\`, was made to work on a copy`;
  return insertIn(child(scope, "body"), site.table.copied(name), site, tried);
}

/** Whether tests can call a function with what they like, and see all that it gives. */
function isPublic(scope: Node): boolean {
  const name = child(scope, "name")?.text ?? "";
  if (/^(function|method)_declaration$/.test(scope.type) && scope.text.startsWith("func "))
    return /^[A-Z]/.test(name);
  if (/^(function|method)_definition$/.test(scope.type))
    return !/^[_#]/.test(name) && !/^(private|protected) /.test(scope.text) && !above(scope, isFunction);
  const declaration = scope.parent?.type === "variable_declarator" ? scope.parent.parent : scope;
  return declaration?.parent?.type === "export_statement" || /^(@\w+\s+)*pub(lic)? /.test(scope.text);
}

/** A parameter to which its function gives no other value. */
function isAsGiven(name: string, scope: Node): boolean {
  const assigned = new RegExp(`\\b${name.replaceAll("$", "\\$")} [-+*/:]?= `);
  return (
    parametersOf(scope).some((each) => each.name === name) && !assigned.test(child(scope, "body")?.text ?? "")
  );
}

/** A new helper that never reads what it is given stands in for code that was not written. */
function discardParameter(node: Node, site: Site): Mutant[] {
  const [name, body] = [child(node, "name")?.text, child(node, "body")];
  if (!isFunction(node) || !name || !body || site.replaced.some(isFunction)) return [];
  // An interface or a caller elsewhere may dictate what a method takes.
  const isDictated =
    /@\w|\boverride\b/.test(site.statement.node.text.slice(0, body.start - site.statement.node.start)) ||
    above(node, ({ children }) =>
      children.some(({ field, type }) => /^(trait|superclasses|class_heritage)$/.test(field ?? type)),
    );
  if (isDictated || site.source.split(`${name}(`).length < 3 || /\b(arguments|locals)\b/.test(body.text))
    return [];
  const words = new Set(body.text.split(/[^\p{L}\d_$]+/u));
  const unread = parametersOf(node).find(
    (each) => !words.has(each.name) && !/^(_|self|cls|_?ctx)$/.test(each.name),
  );
  if (!unread) return [];
  return insertIn(
    body,
    site.table.discarded(unread.name, unread.type),
    site,
    `The argument \`${unread.name}\` was thrown away`,
  );
}

/** A comparison with one particular number may stand for a rule that the tests never show. */
function widenEquality(node: Node): Mutant[] {
  const operator = operatorOf(node);
  const [subject, number] = parts(node);
  if (!operator || !subject || !number || !/^[=!]==?$/.test(operator.text) || !isNumber(number)) return [];
  const isOneOfSeveral =
    (above(node, isFunction)?.text ?? "").split(`${subject.text} ${operator.text}`).length > 2;
  if (!(Number(number.text) > 1) || isOneOfSeveral || /%|status|code/i.test(subject.text)) return [];
  const wider = operator.text.startsWith("!") ? ">" : "<=";
  return [replace(operator, wider, `${quoted(operator)} became \`${wider}\` in ${quoted(node)}`)];
}

function dropOperand(node: Node, site: Site): Mutant[] {
  const outer = bracketed(node);
  const { parent } = outer;
  if (!parent || !isLogical(parent) || isLogical(node) || bindsName(node)) return [];
  const isAnd = /^(&&|and)$/.test(operatorOf(parent)?.text ?? "");
  const other = parts(parent).find((each) => each !== outer);
  if (guardsOperand(node) || isEmptyDefault(node) || isShortcut(node, site)) return [];
  const tried = `${quoted(node)} was dropped from ${quoted(parent)}`;
  if (!site.table.isDynamic) return [replace(outer, site.table.forced(node.text, isAnd), tried)];
  return other ? [replace(parent, `(${other.text})`, tried)] : [];
}

/** Nobody tests each check for null, or of a type, that only lets a later operand be read. */
function guardsOperand(node: Node): boolean {
  let chain = bracketed(node);
  while (chain.parent && isLogical(chain.parent)) chain = bracketed(chain.parent);
  const later = chain.text.slice(node.end - chain.start);
  const [, present, typed] =
    /^(?:(?:!|not )?([\w.?]+)(?: (?:[=!]==?|is(?: not)?) (?:null|nil|None|undefined))?|typeof ([\w.?]+) (?:===? ['"]\w+|!==? ['"]undefined)['"])$/.exec(
      node.text,
    ) ?? [];
  const subject = present ?? (/^[\s)]*&&/.test(later) ? typed : undefined);
  const words = later.split(/[^\w.?[]+/);
  if (subject === undefined) return false;
  // The `limit` of `limit && n > limit` also asks about 0, with which the rest could well be read.
  const isTruth = /^(!|not )?[\w.?]+$/.test(node.text);
  return words.some((word) =>
    word === subject ? !isTruth : [".", "["].some((mark) => word.startsWith(subject + mark)),
  );
}

/** The `[]` of `items || []`, which is a check for null too. After a call, it may hide a failure. */
function isEmptyDefault(node: Node): boolean {
  const { parent, field, text } = node;
  if (!parent || field !== "right" || !/^(0|""|''|\[\]|\{\}|\(\))$/.test(text)) return false;
  const [value] = parts(parent);
  return (
    /^(\?\?|\|\||or)$/.test(operatorOf(parent)?.text ?? "") && value !== undefined && !callOf(core(value))
  );
}

/** Java's `x instanceof T t`, whose name is known only where it holds. */
function bindsName({ text }: Node): boolean {
  return /\binstanceof [\w.<>?]+ \w/.test(text);
}

const boundaries: Record<string, string> = { "<": "<=", "<=": "<", ">": ">=", ">=": ">" };
/** A line that gives a difference, or a multiple of one. */
const resultIn = /^\s*(?:return )?\(?([\w.]+ - [\w.]+)(?:\) [*/] [\w.]+)?;?$/;

function moveBoundary(node: Node, site: Site): Mutant[] {
  const operands = parts(node).map(({ text }) => text);
  const { branch, taken = [] } = branchOf(node) ?? {};
  if (!isComparison(node) || (branch && /^for_/.test(branch.type))) return [];
  if (isShortcut(node, site) || guardsIdleWork(node, site)) return [];
  const differences = [operands, operands.toReversed()].map((pair) => pair.join(" - "));
  const results = (above(node, isFunction)?.text ?? "").split("\n").map((row) => resultIn.exec(row)?.[1]);
  // Fractions are seldom equal, and equal operands give the same minimum, clamp, difference or order either way.
  const isIndifferent =
    operands.some((text) => /^\d*\.\d*[1-9]/.test(text)) ||
    taken.some(({ text }) => {
      const value = text
        .replace(/^return |^[^=(]*[^-+*/=(]=(?!=)|;$/g, "")
        .trim()
        .replace(/^-/, "");
      return (
        operands.includes(value) ||
        (/\bset_?(max|min)/i.test(text) && operands.some((operand) => text.includes(`${operand})`))) ||
        differences.some((each) => text.includes(each) || (value === "0" && results.includes(each))) ||
        /^(return )?-?1;?$/.test(text)
      );
    });
  if (isIndifferent) return [];
  return node.children.flatMap((operator) => {
    const moved = boundaries[operator.type];
    return moved
      ? [replace(operator, moved, `${quoted(operator)} became \`${moved}\` in ${quoted(node)}`)]
      : [];
  });
}

function dropCall(node: Node, { table, statement }: Site): Mutant[] {
  const { callee, values = [] } = callOf(node) ?? {};
  const name = callee && /\w+$/.exec(callee)?.[0];
  if (
    !callee ||
    !name ||
    node.type === "macro_invocation" ||
    (node === core(statement.node) && statement.node !== node)
  )
    return [];
  if (/^(trim|strip|TrimSpace)$/.test(name) && isTrimmedAnyway(node, table)) return [];
  const [first] = values;
  if (first && table.functions?.test(callee))
    return [
      replace(
        node,
        table.unwrapped?.(node.text, first.text) ?? `(${first.text})`,
        `${quoted(node)} became ${quoted(first)}`,
      ),
    ];
  const opposite = table.opposites.find((pair) => pair.includes(name))?.find((each) => each !== name);
  const at = { start: node.start + callee.length - name.length, end: node.start + callee.length };
  if (opposite) return [replace(at, opposite, `\`${name}\` became \`${opposite}\``)];
  if (
    extreme.test(callee) &&
    values.length === 2 &&
    !values.some(({ type }) => /spread|splat|keyword/.test(type))
  )
    return values.map((value) => replace(node, `(${value.text})`, `${quoted(node)} became ${quoted(value)}`));
  const receiver = receiverOf(node);
  if (!receiver || !table.methods?.test(name) || /^[A-Z]\w*[a-z]\w*$/.test(receiver.text)) return [];
  if (/^(slice|substring)$/.test(name) && values.length === 0) return [];
  const call = node.text.slice(receiver.end - node.start).trim();
  return [replace({ start: receiver.end, end: node.end }, "", `${quoted({ text: call })} was removed`)];
}

/** Whether what takes the value passes over the spaces around it. */
function isTrimmedAnyway(node: Node, { isDynamic }: Table): boolean {
  const taker = node.parent?.parent;
  if (!taker || (isDynamic && !node.text.endsWith("()"))) return false;
  const call = taker.text.replace(node.text, "");
  return /^(int|float|Number|parseFloat|strings\.Fields)\(\)$|^parseInt\(|^\.split(_whitespace)?\(\)$/.test(
    call,
  );
}

function dropFallback(node: Node, { table }: Site): Mutant[] {
  const receiver = receiverOf(node);
  const call = receiver ? node.text.slice(receiver.end - node.start).trim() : "";
  const failing = table.fallbacks?.find(([pattern]) => pattern.test(call))?.[1];
  // A split always has a first part, and nobody tests how NaN is ordered.
  const hasValue = /\.r?splitn?\([^()]*\)\s*\.(next|last)\(\)$|\.partial_cmp\([^()]*\)$/;
  if (!receiver || !failing || hasValue.test(receiver.text)) return [];
  const tried = `${quoted({ text: call })} was made to fail where there is no value`;
  return [replace({ start: receiver.end, end: node.end }, failing(call), tried)];
}

/** Go's `value, _ := call()`. */
function heedError(node: Node): Mutant[] {
  const [names, [call]] = [parts(child(node, "left")), parts(child(node, "right"))];
  const last = names.at(-1);
  if (
    node.type !== "short_var_declaration" ||
    last?.text !== "_" ||
    !call ||
    !callOf(call) ||
    !isBlock(node.parent ?? node)
  )
    return [];
  const name = `ignored${node.start}`;
  const text = `${name} := ${call.text}; if ${name} != nil { panic(${name}) }`;
  return [
    replace(
      { start: last.start, end: node.end },
      text,
      `${quoted(call)} was made to fail on the error that is ignored`,
    ),
  ];
}

function receiverOf(call: Node): Node | undefined {
  const callee = child(call, "function");
  if (!callOf(call) || callee?.type === "scoped_identifier") return undefined;
  return child(call, "object") ?? parts(callee)[0];
}

/** A count or an end that is off by one. */
function shiftArgument(node: Node): Mutant[] {
  const { callee = "", values = [] } = callOf(node) ?? {};
  const last = values.at(-1);
  if (
    !last ||
    isNumber(last) ||
    !/\.(take|limit|truncate|repeat|slice|substring|pad(Start|End)|[lr]just)$/.test(callee)
  )
    return [];
  const count = /pad|just/.test(callee) ? (values[0] ?? last) : last;
  return [replace(count, `(${count.text}) - 1`, `${quoted(count)} became one less in ${quoted(node)}`)];
}

function forceCondition(node: Node, site: Site): Mutant[] {
  const parent = bracketed(node).parent;
  const isAsked = isCondition(node);
  const isAnswer = isComparison(node) && parent && !isLogical(parent) && !branchOf(node);
  if (!parent || (!isAsked && !isAnswer) || /^(while|do|for)_/.test(parent.type)) return [];
  const ending = ({ children }: Node) => children.slice(1).map(compact).join("");
  if (!isAsked && site.replaced.some((old) => isComparison(old) && ending(old) === ending(node))) return [];
  // In Go, a cut past the end is no idle work: it panics.
  const isRisky = !site.table.isDynamic && branchOf(node)?.taken[0]?.text.match(/^\S+ = \S+\[:/);
  const idle = isShortcut(node, site) ? false : (!isRisky && guardsIdleWork(node, site)) || undefined;
  const ways = bindsName(node) ? [/^!/.test(node.text)] : [false, true].filter((to) => to !== idle);
  return ways.map((to) =>
    replace(node, site.table.forced(node.text, to), `${quoted(node)} was made always ${to}`),
  );
}

function removeStatement(node: Node, { table, statement }: Site): Mutant[] {
  const whole = statement.node;
  if (node !== core(whole) || whole.type === "export_statement" || whole.parent?.type === "switch_rule")
    return [];
  const owner = above(whole, (each) => !isBlock(each));
  const isGuarded = owner !== undefined && isIf(owner) && !child(owner, "alternative");
  const scope = above(whole, isFunction);
  if (isJump(node)) {
    if (node.type.startsWith("return") && parts(node).length > 0 && !/^return Err\(/.test(node.text))
      return [];
    if (!isGuarded && !(table.isDynamic && /^(throw|raise)/.test(node.type))) return [];
    // To go on is then only slower.
    if (
      (node.type.startsWith("break") && statementsIn(child(owner, "consequence")).length > 1) ||
      (owner &&
        emptiness.test(core(child(owner, "condition") ?? owner).text) &&
        node.type.startsWith("return") &&
        parts(node).length === 0)
    )
      return [];
  } else {
    const isEffect =
      whole.type === "expression_statement" ||
      /^(assignment|inc|dec|send|defer|go|delete)_statement$/.test(node.type);
    if (
      !isEffect ||
      !scope ||
      /^(if|match|for|while)_expression$/.test(node.type) ||
      cache.test(node.text.split(/[=(]/)[0] ?? "")
    )
      return [];
    if (/^(assignment|assignment_expression)$/.test(node.type) && isFirstValue(node, scope, table)) return [];
    if (
      /^del \w+$|^super\b|\.(reserve|Grow|ensureCapacity|shrink_to_fit|close|flush|unref)\(/.test(node.text)
    )
      return [];
  }
  return [replace(whole, table.removed(whole.text), `${quoted(node)} was removed`)];
}

/** An assignment without which a name would have no value, so that its removal would not compile or would say little. */
function isFirstValue(node: Node, scope: Node, table: Table): boolean {
  const target = child(node, "left");
  if (!target || scope.type === "constructor_declaration") return true;
  if (!/^\w+$|^\(|,/.test(target.text) || /[[.]/.test(target.text)) return false;
  const earlier = scope.text.slice(0, node.start - scope.start);
  const name = /\w+/.exec(target.text)?.[0];
  if (node.type === "assignment") return !new RegExp(`\\b${name}\\b`).test(earlier);
  return !table.isDynamic && new RegExp(`[\\w>\\]] ${name}(: [^=;]+)?;`).test(earlier);
}

function stopLoop(node: Node, { source }: Site): Mutant[] {
  const body = isLoop(node) ? child(node, "body") : undefined;
  const last = statementsIn(body).at(-1);
  if (!body || !last || !isBlock(body) || isJump(core(last))) return [];
  const tried = "The loop was stopped after its first pass";
  if (body.text.startsWith("{")) {
    const isEndless =
      /^(true|\(true\))$/.test(child(node, "condition")?.text ?? "") ||
      /^for\s*(\{|\(\s*;\s*;)/.test(node.text);
    return isEndless ? [] : [replace({ start: last.end, end: last.end }, "; break;", tried)];
  }
  const indent = indentOf(last, source);
  return indent === undefined ? [] : [replace({ start: last.end, end: last.end }, `\n${indent}break`, tried)];
}

/** Undefined when the node does not start its line. */
function indentOf({ start }: Node, source: string): string | undefined {
  const lead = source.slice(source.lastIndexOf("\n", start - 1) + 1, start);
  return lead.trim() === "" ? lead : undefined;
}

/** Calls that fail in one way only. */
const parsing =
  /^(JSON\.parse|new (URL|RegExp)|BigInt|decodeURI(Component)?|require(\.resolve)?|import|json\.loads|int|float|\w+\.parse(Int|Long|Double))$/;

/** A handler that takes every error and drops it is held only by tests with more than one kind of error. */
function narrowHandler(node: Node, site: Site): Mutant[] {
  const tried = "The handler, which swallows every error, was made to swallow only one kind";
  const { narrowed } = site.table;
  if (!narrowed) return narrowErrorCheck(node, site);
  if (callOf(node)?.callee.endsWith(".catch")) {
    const [handler] = callOf(node)?.values ?? [];
    if (
      !handler ||
      !isFunction(handler) ||
      !/^(async )?\(\)/.test(handler.text) ||
      /\bthrow\b/.test(handler.text)
    )
      return [];
    return [replace(handler, `(caught) => { ${narrowed("caught")} return (${handler.text})(); }`, tried)];
  }
  const body = /^(catch|except)_clause$/.test(node.type) ? node.children.findLast(isBlock) : undefined;
  if (!body) return [];
  const head = node.text.slice(0, body.start - node.start);
  const caught =
    /^(?:catch\s*(?:\((?:final )?(?:(?:Runtime)?Exception |Throwable )?(\w+)(?:: \w+)?\))?|except(?: (?:(?:Base)?Exception|OSError|\([^()]*\bOSError[^()]*\))(?: as (\w+))?)?:.*)\s*$/s.exec(
      head,
    );
  const name = caught?.[1] ?? caught?.[2];
  const handles = new RegExp(`\\b(throw|raise|${name ?? "throw"})\\b`);
  const isHandled = statementsIn(body).some((each) => !isLogging(core(each)) && handles.test(each.text));
  const calls = child(node.parent, "body")?.text.match(/(new )?[\w.]+(?=\()/g) ?? [];
  if (!caught || isHandled || calls.every((call) => parsing.test(call))) return [];
  if (!name && head.startsWith("catch"))
    return [
      replace({ start: node.start, end: body.start + 1 }, `catch (caught) { ${narrowed("caught")}`, tried),
    ];
  return insertIn(body, narrowed(name ?? ""), site, tried);
}

/** Go's errors have no kinds to tell apart, but the one that such code means is nearly always a missing file. */
function narrowErrorCheck(node: Node, site: Site): Mutant[] {
  const body =
    isIf(node) && child(node, "condition")?.text === "err != nil" ? child(node, "consequence") : undefined;
  const handles = /\berr\b|\b(panic|errors\.New|Errorf|Fatal\w*|Exit)\(|\bErr[A-Z]/;
  if (!body || statementsIn(body).some((each) => !isLogging(core(each)) && handles.test(each.text)))
    return [];
  const missing = "no such file or directory";
  const check = `if why := err.Error(); len(why) < ${missing.length} || why[len(why)-${missing.length}:] != "${missing}" { panic(err) };`;
  return insertIn(
    body,
    check,
    site,
    "The branch, which swallows every error, was made to swallow only a missing file",
  );
}

function rethrow(node: Node, site: Site): Mutant[] {
  const suppressed = /^(contextlib\.)?suppress$/.test(callOf(node)?.callee ?? "")
    ? child(node, "arguments")
    : undefined;
  if (suppressed) return [replace(suppressed, "()", `${quoted(node)} was made to suppress nothing`)];
  if (!/^(catch|except)_clause$/.test(node.type)) return [];
  return insertIn(node.children.findLast(isBlock), site.table.fail(), site, "The handler was made to throw");
}

const arithmetic: Record<string, string> = { "+": "-", "-": "+", "*": "/", "/": "*", "//": "*", "%": "*" };

function swapArithmetic(node: Node): Mutant[] {
  const operator = /^binary_/.test(node.type) ? operatorOf(node) : undefined;
  const swapped = arithmetic[operator?.text ?? ""];
  const isParity = /% 2$/.test(bracketed(node).parent?.text ?? "");
  if (!operator || !swapped || isParity || /["'`]|\+ &/.test(node.text.replace(/\[[^\]]*\]|\([^()]*\)/g, "")))
    return [];
  return [replace(operator, swapped, `${quoted(operator)} became \`${swapped}\` in ${quoted(node)}`)];
}

/** A literal may stand several times on its line, so what holds it is named too. */
function became(node: Node, text: string): Mutant {
  const holder = above(
    node,
    ({ type }) => !/argument|^unary_|^expression_list$|^literal_element$/.test(type),
  );
  const place = holder && !isBlock(holder) && holder.text.length <= 60 ? ` in ${quoted(holder)}` : "";
  return replace(node, text, `${quoted(node)} became ${quoted({ text })}${place}`);
}

const flipped: Record<string, string> = { true: "false", false: "true", True: "False", False: "True" };

function changeLiteral(node: Node): Mutant[] {
  const { text, parent } = node;
  if (
    !parent ||
    isCondition(node) ||
    isEmptyDefault(node) ||
    node.field === "key" ||
    above(node, ({ type }) => type === "token_tree" || /pattern$/.test(type))
  )
    return [];
  if (/^(true|false|boolean_literal)$/.test(node.type) && parent.type !== "boolean_literal")
    return [became(node, flipped[text] ?? text)];
  const entry = /^(pair|literal_element)$/.test(parent.type) ? parent : node;
  const entries = /^(array|list|set|tuple|object|dictionary|literal_value|array_\w+)$/.test(
    entry.parent?.type ?? "",
  )
    ? parts(entry.parent)
    : [];
  // Good tests sample a long table, and seldom quote a sentence.
  if ((entries.length > 4 && entries[0] !== entry) || /\w \w+ \w/.test(text)) return [];
  if (isComparison(parent) || (operatorOf(parent) && /^binary_/.test(parent.type) && isNumber(node)))
    return [];
  if (isNumber(node)) {
    if (/^(10|16)$/.test(text) && /(parseInt|parseLong|^int|toString)$/.test(takerOf(node))) return [];
    const signed = /^unary_/.test(parent.type) ? parent : node;
    // Only the sign counts of an order, and of a first value that stands for none. Any negative count means all.
    if (signed.text === "-1" && standsForNone(signed)) return [];
    if (/^-?1$/.test(signed.text) && isOrder(signed)) return [became(signed, signed === node ? "-1" : "1")];
    if (signed.text === "-1" && /(Replace|SplitN|\.FindAll\w*)$/.test(takerOf(signed))) return [];
    const digits = /^(0|[1-9]\d{0,8})(?=$|\.|[a-z]\d*$)/i.exec(text)?.[0];
    return digits && !isBesideError(node)
      ? [became(node, `${Number(digits) + 1}${text.slice(digits.length)}`)]
      : [];
  }
  const [, quote, content = ""] = (isString(node) && /^(["'])([^\\{%"']*)\1$/.exec(text)) || [];
  if (!quote || /^(utf-?8|ascii|[rwa]b?)$/i.test(content) || isBesideError(node)) return [];
  // One more letter would do nothing to a set of letters, or to a filler.
  const isSet =
    /\.([lr]?strip|Trim(Left|Right)?|\w+Any|pad(Start|End))$/.test(takerOf(node)) && content !== "?";
  return [became(node, `${quote}${isSet ? "" : content}?${quote}`)];
}

/** The -1 of `best = -1`, if its function asks what is more or less than `best`, and never counts with it. */
function standsForNone(node: Node): boolean {
  const name = /(\w+) :?= -1;?$/.exec(above(node, ({ text }) => text !== "-1")?.text ?? "")?.[1];
  const isBeside = (operator: string) =>
    new RegExp(`\\b${name} ?${operator}|${operator} ?${name}\\b`).test(above(node, isFunction)?.text ?? "");
  return name !== undefined && isBeside("[<>]=?") && !isBeside("[-+*/%]=?");
}

/** What is called with the node as an argument. */
const takerOf = (node: Node) => callOf(node.parent?.parent ?? node)?.callee ?? "";

/** What a function gives that answers with -1 or 1. */
function isOrder(node: Node): boolean {
  const { text = "" } = above(node, isFunction) ?? {};
  const isResult = /^(return_statement|expression_list|(ternary|conditional)_expression)$/.test(
    node.parent?.type ?? "",
  );
  return (
    isResult && [/(return|[?:]|else) -1\b/, /(return|[?:]|else) 1\b/].every((answer) => answer.test(text))
  );
}

/** Go returns some value with an error, and nobody reads it. */
function isBesideError(node: Node): boolean {
  const list = above(node, ({ type }) => type === "expression_list");
  const types = resultTypes(node);
  return (
    list?.parent?.type === "return_statement" &&
    types.at(-1) === "error" &&
    parts(list).at(-1)?.text !== "nil"
  );
}

/** The declared types of what the function around a node returns. */
function resultTypes(node: Node): string[] {
  const scope = above(node, isFunction);
  const result = child(scope, "result") ?? child(scope, "return_type") ?? child(scope, "type");
  if (result?.type !== "parameter_list") return result ? [result.text] : [];
  return parts(result).flatMap((each) => {
    const names = each.children.filter(({ field }) => field === "name");
    return (names.length > 0 ? names : [each]).map(() => child(each, "type")?.text ?? "");
  });
}

/** Whether a Rust expression is the value of its function. */
function isTail(node: Node): boolean {
  const { parent } = node;
  if (!parent || parent.text.endsWith(";")) return false;
  if (parent.type === "function_item") return node.field === "body";
  if (parent.type === "block") return parts(parent).at(-1) === node && isTail(parent);
  const passes =
    /^(else_clause|match_block|expression_statement)$/.test(parent.type) ||
    (parent.type === "match_arm" && node.field === "value") ||
    (/^(if|match)_expression$/.test(parent.type) &&
      /^(consequence|alternative|body)$/.test(node.field ?? ""));
  return passes && isTail(parent);
}

const alreadyEmpty = /^(0(\.0)?|""|''|nil|null|None|false|\(\)|[\w:.]+(::new\(\)|\{\})|vec!\[\])$/;

const isLiteral = (node: Node) =>
  isNumber(node) || flipped[node.text] !== undefined || (isString(node) && !node.text.includes("{"));

/** One field of a record, or one arm of a conditional expression, which a weak assertion passes over. */
function emptyPart(node: Node, { table, source, replaced }: Site): Mutant[] {
  const { parent, field } = node;
  if (
    !parent ||
    isLiteral(node) ||
    isFunction(node) ||
    alreadyEmpty.test(node.text) ||
    /^(undefined|void \w+|\[\]|\{.*)$/s.test(node.text)
  )
    return [];
  const isArm = /^(ternary|conditional)_expression$/.test(parent.type) && !isCondition(node);
  const isField = /^(pair|field_initializer)$/.test(parent.type) && field === "value";
  const holder = above(node, (each) => each.type === "return_statement" || isTail(each) || isBlock(each));
  const isResult = holder !== undefined && !isBlock(holder);
  if (!(isArm && table.isDynamic) && !(isField && (isResult || replaced.length > 0))) return [];
  const declared = new RegExp(`^\\s*(?:pub )?${child(parent, "field")?.text}: (.+),$`, "m").exec(source)?.[1];
  const empty = table.emptied(node.text, declared ?? "");
  return empty
    ? [replace(node, empty.text, `${quoted(node)} became ${empty.name} in ${quoted(parent)}`)]
    : [];
}

function emptyValue(node: Node, { table, statement }: Site): Mutant[] {
  const isReturn = node.type.startsWith("return_");
  const tail = node.type === "match_arm" ? child(node, "value") : node;
  let value = isReturn
    ? parts(node)[0]
    : tail && !isBlock(tail) && !/^(if|match|loop|for|while)_/.test(tail.type) && isTail(tail)
      ? tail
      : undefined;
  let type = resultTypes(node)[0] ?? "";
  if (table.isDynamic)
    value ??= statement.nodes.find(
      ({ field, parent }) =>
        /^(value|right)$/.test(field ?? "") &&
        /^(variable_declarator|assignment|assignment_expression)$/.test(parent?.type ?? ""),
    );
  else if (value?.type === "expression_list") {
    const [values, types] = [parts(value), resultTypes(node)];
    const index = types.at(-1) === "error" && values.at(-1)?.text !== "nil" ? values.length - 1 : 0;
    [value, type] = values.length === types.length ? [values[index], types[index] ?? ""] : [undefined, ""];
  } else if (value && callOf(value)?.callee === "Ok")
    [value, type] = [callOf(value)?.values[0], /^[\w:]*Result<(.*?)(, [^<>]*)?>$/s.exec(type)?.[1] ?? ""];
  if (!value || isFunction(value) || isLiteral(value)) return [];
  if (/^bool(ean)?$/.test(type))
    return [false, true].map((to) =>
      replace(value, table.forced(value.text, to), `${quoted(value)} was made always ${to}`),
    );
  if (
    table.isDynamic ? !isReturn && /^(null|None|undefined)$/.test(value.text) : alreadyEmpty.test(value.text)
  )
    return [];
  const empty = table.emptied(value.text, type);
  return empty ? [replace(value, empty.text, `${quoted(value)} became ${empty.name}`)] : [];
}

export const isLastResort = ({ tried }: { tried: string }) => tried.endsWith("` was made to fail");

/** The last resort, which shows at least that a test depends on getting past the statement. */
function fail(site: Site): Mutant[] {
  const { node } = site.statement;
  const tried = `${quoted({ text: node.text.split("\n", 1)[0] ?? "" })} was made to fail`;
  if (!above(node, isFunction) || isFunction(core(node)) || node.type === "explicit_constructor_invocation")
    return [];
  const value = node.type === "match_arm" ? child(node, "value") : undefined;
  if (value) return [replace(value, `{ ${site.table.fail()} ${value.text} }`, tried)];
  if (/_case$|_clause$|^switch_(label|rule)$/.test(node.type)) {
    const siblings = node.type === "switch_label" ? parts(node.parent) : parts(node);
    const first = siblings.find(
      (each) => each.start > node.start && (isBlock(each) || /_statement$/.test(each.type)),
    );
    if (node.type === "switch_rule")
      return first && isBlock(first) ? insertIn(first, site.table.fail(), site, tried) : [];
    return first
      ? isBlock(first)
        ? insertIn(first, site.table.fail(), site, tried)
        : insertBefore(first, site.table.fail(), site, tried)
      : [];
  }
  if (node.parent && isBlock(node.parent) && node.parent.type !== "class_body")
    return insertBefore(node, site.table.fail(), site, tried);
  if (isIf(node)) return insertIn(child(node, "consequence"), site.table.fail(), site, tried);
  return node.type.endsWith("_statement")
    ? [replace(node, `{ ${site.table.fail()} ${node.text} }`, tried)]
    : [];
}

function insertIn(body: Node | undefined, code: string, site: Site, tried: string): Mutant[] {
  if (body?.children[0]?.type === "{")
    return [replace({ start: body.start + 1, end: body.start + 1 }, code, tried)];
  const [first] = body && isBlock(body) ? statementsIn(body) : [];
  return first ? insertBefore(first, code, site, tried) : [];
}

function insertBefore(node: Node, code: string, { table, source }: Site, tried: string): Mutant[] {
  const indent = indentOf(node, source);
  const needsLine = !table.fail().endsWith(";");
  if (needsLine && indent === undefined) return [];
  return [
    replace({ start: node.start, end: node.start }, needsLine ? `${code}\n${indent}` : `${code} `, tried),
  ];
}
