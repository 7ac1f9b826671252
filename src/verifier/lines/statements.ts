import { maxParsedChars, type Span } from "../change/code.ts";
import { grammarOf, readTree, type SyntaxNode } from "../syntax.ts";

/** A node of a syntax tree that outlives the parser's own. Comments are left out. */
export interface Node extends Span {
  type: string;
  text: string;
  /** Its role in its parent, such as `condition`. */
  field: string | null;
  /** False for a keyword or a mark. */
  isNamed: boolean;
  parent?: Node;
  children: Node[];
}

/** A simple statement, or the head of a compound one. What it nests are statements of their own. */
export interface Statement {
  node: Node;
  parent?: Statement;
  /** Its own nodes, outermost first, without types, annotations and the wording of errors. */
  nodes: Node[];
  /** The names, literals, keywords and operators among them. */
  tokens: Node[];
  holdsBehaviour: boolean;
}

const oneOf = (names: string) => new Set(names.split(/\s+/));

const blocks =
  oneOf(`program module source_file statement_block block statement_list class_body constructor_body
  declaration_list switch_body switch_block switch_block_statement_group match_block enum_body_declarations`);
const clauses = oneOf(`elif_clause catch_clause except_clause expression_case type_case communication_case
  default_case const_spec var_spec`);
const functions =
  oneOf(`function_declaration generator_function_declaration function_expression generator_function
  arrow_function method_definition function_definition lambda method_declaration func_literal function_item
  closure_expression constructor_declaration compact_constructor_declaration lambda_expression`);
const strings = oneOf("string template_string string_literal raw_string_literal interpreted_string_literal");
/** What no test could tell from its absence. */
const inert =
  oneOf(`import_statement import_from_statement future_import_statement import_declaration use_declaration
  extern_crate_declaration package_clause package_declaration module_declaration export_clause hash_bang_line
  type_annotation type_arguments type_parameters type_alias_declaration type_alias_statement type_declaration
  type_predicate_annotation asserts_annotation interface_declaration ambient_declaration function_signature
  method_signature abstract_method_signature index_signature function_signature_item struct_item enum_item union_item
  type_item associated_type where_clause macro_definition foreign_mod_item annotation_type_declaration throws
  decorator attribute_item inner_attribute_item modifiers visibility_modifier accessibility_modifier mutable_specifier
  global_statement nonlocal_statement pass_statement empty_statement debugger_statement assert_statement jsx_text`);
/** Heads that only name or group what they hold. */
const headings = oneOf(`class class_declaration abstract_class_declaration class_definition record_declaration
  enum_declaration impl_item trait_item mod_item internal_module static_initializer class_static_block try_statement
  labeled_statement switch_default default_case switch_statement switch_expression match_statement match_expression
  expression_switch_statement type_switch_statement select_statement const_declaration var_declaration unsafe_block
  loop_expression synchronized_statement`);
const wrappers = oneOf("expression_statement export_statement decorated_definition parenthesized_expression");
const marks = oneOf(", ; ( ) { } : let const var export else");

const logging = new RegExp(
  [
    /^(\w+(\(\))?(\.|::))*_*(console|\w*logger|log|logging|slog|klog|glog|zap|logrus|tracing|tracer|span|metrics|statsd|telemetry|warnings)(\(\))?\??(\.|::)(with\w*\(.*\)\.)*(log|trace|debug|info|warn|error|exception|critical|severe|fine|print|time|group|assert|inc|observe|record|gauge|histogram|set_?attr|set_?tag|add_?event|end\b)\w*!?\(/,
    /^(debug|debuglog|log_?(debug|info|warn\w*|error))\(|^(trace|debug|info|warn|error|eprintln|dbg|debug_assert\w*)!/,
    /^System\.err\.print|^\w+\.printStackTrace\(|^fmt\.Fprint\w*\(os\.Stderr|^print\(.*file=sys\.stderr|^process\.emitWarning\(/,
  ]
    .map(({ source }) => source)
    .join("|"),
  "is",
);
const unreachable =
  /^(unreachable!|(return )?assert_?(never|unreachable)\(|(throw|raise|panic)\b.*\bunreachable\b|(throw new|raise) AssertionError\b)/is;
const declaresOnly =
  /^((module\.)?exports(\.\w+)? = [\w\s{},:.]*$|__(all|slots|version|author|lazy_modules)__\b|[\w.]+\.__doc__ = |(const|let|var) [^=]+= require\([^)]*\)[\w.]*;?$|.*\bserialVersionUID\b|[^=(]*\b_*log(ger)?\b[^=(]*= [\w.]*logger[\w.]*\(|\w+ = (\w+\.)?(TypeVar|NewType|ParamSpec)\()/i;
const notUnderTest =
  /^\(?(__name__ == |(\w+\.)?TYPE_CHECKING\b|require\.main === module|import\.meta\.(main|vitest))/;
const errorMaker =
  /(Error|Exception|Errorf|Warning)(::\w+)?$|^(errors\.\w+|panic|Err|bail|anyhow)$|\.(expect|context)$/;

export const child = (node: Node | undefined, field: string) =>
  node?.children.find((each) => each.field === field);
export const parts = (node: Node | undefined) => node?.children.filter(({ isNamed }) => isNamed) ?? [];
export const isBlock = ({ type }: Node) => blocks.has(type);
export const isString = ({ type }: Node) => strings.has(type);
export const isFunction = ({ type }: Node) => functions.has(type);
export const isIf = ({ type }: Node) => /^(if_statement|if_expression|elif_clause)$/.test(type);

export const isLogging = (node: Node) => callOf(node) !== undefined && logging.test(node.text);

/** The nearest node above that passes the test. */
export function above(node: Node, test: (node: Node) => boolean): Node | undefined {
  return node.parent && (test(node.parent) ? node.parent : above(node.parent, test));
}

/** A node without the brackets, `export` or semicolon around it. */
export function core(node: Node): Node {
  const inner = wrappers.has(node.type) ? parts(node).at(-1) : undefined;
  return inner ? core(inner) : node;
}

/** The statements of a body, which may be a single one without braces. */
export function statementsIn(body: Node | undefined): Node[] {
  if (!body) return [];
  return isBlock(body) || body.type === "else_clause" ? parts(body).flatMap(statementsIn) : [body];
}

/** What a call calls, as written, and with what. */
export function callOf(node: Node): { callee: string; values: Node[] } | undefined {
  const list =
    child(node, "arguments") ?? (node.type === "macro_invocation" ? node.children.at(-1) : undefined);
  const callee = node.text.slice(0, (list?.start ?? 0) - node.start).replace(/!$/, "");
  return list && { callee, values: parts(list) };
}

/** Undefined when the language has no table, or the text is too long or does not parse. */
export function readStatements(path: string, text: string): Statement[] | undefined {
  if (grammarOf(path) === "bash" || text.length > maxParsedChars) return undefined;
  const root = readTree(path, text, (tree) => (tree.hasError ? undefined : copied(tree, text)));
  if (!root) return undefined;
  const found: Statement[] = [];
  function visit(node: Node, outer?: Statement): void {
    if (isInert(node)) return;
    let owner = outer;
    if (startsStatement(node)) {
      if (isArid(core(node))) return;
      owner = { node, parent: outer, nodes: [], tokens: [], holdsBehaviour: false };
      found.push(owner);
    }
    const isToken = node.children.length === 0 || (isString(node) && !/[{]/.test(node.text));
    if (!isBlock(node) && !wrappers.has(node.type) && node.type !== "else_clause" && !marks.has(node.type)) {
      owner?.nodes.push(node);
      if (isToken) owner?.tokens.push(node);
    }
    if (!isToken) for (const each of node.children) visit(each, owner);
  }
  visit(root);
  return found.map((statement) => Object.assign(statement, { holdsBehaviour: !isBare(statement) }));
}

/** Deeper than anyone writes, and shallow enough to walk by recursion. */
const maxDepth = 400;

function copied(root: SyntaxNode, text: string): Node | undefined {
  const cursor = root.walk();
  let isWhole = true;
  function copy(depth: number, parent?: Node): Node {
    const { nodeType: type, startIndex: start, endIndex: end, nodeIsNamed: isNamed } = cursor;
    const field = cursor.currentFieldName ?? null;
    const node: Node = {
      type,
      start,
      end,
      text: text.slice(start, end),
      field,
      isNamed,
      parent,
      children: [],
    };
    isWhole &&= depth < maxDepth;
    if (!isWhole || !cursor.gotoFirstChild()) return node;
    do {
      const each = copy(depth + 1, node);
      const isLayout = /comment$|^line_continuation$/.test(each.type) || (!each.isNamed && !each.text.trim());
      if (!isLayout) node.children.push(each);
    } while (cursor.gotoNextSibling());
    cursor.gotoParent();
    return node;
  }
  const node = copy(0);
  cursor.delete();
  return isWhole ? node : undefined;
}

function startsStatement(node: Node): boolean {
  const { type, field, parent } = node;
  if (!node.isNamed || !parent || isBlock(node)) return false;
  if (isBlock(parent) || clauses.has(type)) return true;
  const isBody = /^(consequence|alternative|body)$/.test(field ?? "") || parent.type === "else_clause";
  return isBody && /_statement$|^(if_expression|lexical_declaration|variable_declaration)$/.test(type);
}

function isInert(node: Node): boolean {
  const { type, field, parent } = node;
  if (inert.has(type) || /^(type|return_type|result)$/.test(field ?? "")) return true;
  if (field === "consequence" && parent && passesErrorOn(parent)) return true;
  // The wording of an error.
  const call =
    parent?.parent && /^(arguments|argument_list|token_tree)$/.test(parent.type) ? parent.parent : undefined;
  if (!call || !/["'`].*\s.*["'`]/s.test(node.text) || /^(object|dictionary)$/.test(type)) return false;
  const callee = callOf(call)?.callee ?? "";
  return (
    errorMaker.test(callee) || callee === "super" || /^(throw|raise)_statement$/.test(call.parent?.type ?? "")
  );
}

/** Code that nobody would write a test for, with all that it nests. */
function isArid(node: Node): boolean {
  const { type, text } = node;
  if (isString(node))
    return node.parent?.type === "expression_statement" && node.parent.parent?.type !== "switch_rule";
  if (isFunction(node)) return child(node, "name")?.text === "__repr__";
  if (type === "defer_statement")
    return /^defer [\w.]+\.(Close|R?Unlock|End|Stop)\(\)$|^defer cancel\(\)$/.test(text);
  if (isIf(node) && notUnderTest.test(child(node, "condition")?.text ?? "")) return true;
  if (isIf(node) || /^(enhanced_)?for_/.test(type)) {
    const nested = node.children
      .filter(({ field }) => /^(consequence|alternative|body)$/.test(field ?? ""))
      .flatMap(statementsIn);
    const hasEffect = child(node, "initializer") || /\berr\b/.test(child(node, "condition")?.text ?? "");
    return nested.length > 0 && !hasEffect && nested.every((each) => isArid(core(each)));
  }
  if (isLogging(node)) return true;
  return /call|invocation|^(throw|raise|return)_/.test(type) && unreachable.test(text);
}

/** Go's `if err != nil { return err }`, which other languages do unasked. */
export function passesErrorOn(node: Node): boolean {
  const [only, ...others] = statementsIn(child(node, "consequence"));
  return (
    child(node, "condition")?.text === "err != nil" &&
    !child(node, "initializer") &&
    !child(node, "alternative") &&
    others.length === 0 &&
    /^return\b.*\berr\b/s.test(only?.text ?? "")
  );
}

/** A declaration or a signature that gives nothing a value. */
function isBare({ node: whole, nodes, tokens }: Statement): boolean {
  const node = core(whole);
  if (
    tokens.length === 0 ||
    headings.has(node.type) ||
    (/^default\b/.test(node.text) && node.type === "switch_label")
  )
    return true;
  if (declaresOnly.test(node.text) || node.type === "ellipsis") return true;
  if (node.type === "break_statement")
    return /^switch_/.test(whole.parent?.type ?? "") || /^switch_/.test(whole.parent?.parent?.type ?? "");
  if (
    whole.type === "export_statement" &&
    !child(whole, "declaration") &&
    /^export (\*|type |\{|default \w+;?$)/.test(whole.text)
  )
    return true;
  if (!isFunction(node) && !/declaration$|_definition$|_spec$|^assignment/.test(node.type)) return false;
  const values = nodes.filter(({ field }) => /^(value|right|body)$/.test(field ?? ""));
  if (isFunction(node)) return values.every(({ text }) => /^(None|null|undefined|\{\}|\[\])$/.test(text));
  if (!above(node, isFunction) && values.length > 0 && values.every(isWording)) return true;
  if (values.length > 0 && values.every((value) => isRaisedNext(value, whole))) return true;
  if (values.length === 0) return !tokens.some(({ type }) => /^:?=$/.test(type));
  return values.every((value) => isFunction(value) || value.type === "class");
}

/** A constant that holds a message or a version. */
function isWording(value: Node): boolean {
  const [name] = parts(value.parent);
  const isText = isString(value) || (value.type === "expression_list" && parts(value).every(isString));
  return (
    /^errors\.New\(/.test(value.text) ||
    (isText && /err|msg|message|usage|help|version/i.test(name?.text ?? ""))
  );
}

/** A text that gets a name only so that the next statement can throw it. */
function isRaisedNext(value: Node, statement: Node): boolean {
  if (!isString(value) || !value.text.includes(" ")) return false;
  const next = statement.parent?.children.find(({ start }) => start >= statement.end);
  const [name] = parts(value.parent);
  return (
    name?.type === "identifier" &&
    /^(throw|raise)_/.test(next?.type ?? "") &&
    Boolean(next?.text.includes(`(${name.text})`))
  );
}
