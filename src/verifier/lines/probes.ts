// A probe is a call before a statement, which appends its number and the test file in progress to one file. Being part
// of the source, it passes through transpilers and into child processes. One that cannot write throws, so that it
// shows as a failed test and not as a line that nothing ran.
import { hitsPlaceholder as hits } from "../running/check-run.ts";
import { grammarOf, readTree, type SyntaxNode } from "../syntax.ts";

export interface Probe {
  id: number;
  /** It lies in no function, so it runs once for all the test files of a process. */
  runsOnLoad: boolean;
}

interface Insertion {
  at: number;
  text: string;
}

interface Language {
  /** Nodes whose children run in turn. */
  blocks: RegExp;
  /** Those of their children that a probe may precede. */
  statements: RegExp;
  functions: RegExp;
  /** Nothing inside such a node can be probed. */
  isOpaque?(node: SyntaxNode): boolean;
  call(name: string, id: number, statement: SyntaxNode, text: string): Insertion;
  /** Defines `name`. Undefined where the file has no place for it. */
  define(name: string, root: SyntaxNode, text: string): Insertion[] | undefined;
}

const plainCall: Language["call"] = (name, id, { startIndex }) => ({
  at: startIndex,
  text: `${name}(${id}); `,
});

// A probe in a hot loop would slow the suite, so past a count it names no file, which means all, and falls silent.
const javascriptProbe = (name: string) => `
;function ${name}(id) {
  var state = ${name}.state || (${name}.state = {}), count = state[id] = (state[id] || 0) + 1;
  if (count > 1e6) return;
  var host = globalThis.process, hit = id + "\\t" + (count < 1e6 && host.env.ASSAY_TEST_FILE || "") + "\\n";
  if (state[hit]) return;
  state[hit] = true;
  (host.getBuiltinModule ? host.getBuiltinModule("fs") : module["require"]("fs")).appendFileSync(${hits}, hit);
}
`;

const javascript: Language = {
  blocks: /^(program|statement_block|switch_case|switch_default)$/,
  statements: /(_statement|_declaration)$/,
  functions: /^((generator_)?function(_declaration|_expression)?|arrow_function|method_definition)$/,
  call: plainCall,
  define: (name, _root, text) => [
    { at: /^\uFEFF?(#!.*\r?\n)?/.exec(text)?.[0].length ?? 0, text: "// @ts-nocheck\n" },
    { at: text.length, text: javascriptProbe(name) },
  ],
};

const python: Language = {
  blocks: /^(module|block)$/,
  statements: /^(?!future_).*(_statement|_definition)$/,
  functions: /^function_definition$/,
  call(name, id, { startIndex }, text) {
    const before = text.slice(text.lastIndexOf("\n", startIndex - 1) + 1, startIndex);
    const separator = before.trim() === "" ? `\n${before.replace("\uFEFF", "")}` : "; ";
    return { at: startIndex, text: `_${name}(${id})${separator}` };
  },
  define(name, root) {
    const first = childrenOf(root).find((child) => isStatement(python, child));
    if (!first) return undefined;
    // It holds on to what it uses, since tests mock things.
    const text = `def _${name}():
    from os import O_APPEND, O_CREAT, O_WRONLY, close, environ, fsencode, open, write
    counts, seen = {}, {}
    def probe(id):
        count = counts[id] = counts.get(id, 0) + 1
        if count > 200000: return
        hit = "%d\\t%s\\n" % (id, environ.get("ASSAY_TEST_FILE", "") if count < 200000 else "")
        if hit in seen: return
        seen[hit] = True
        file = open(${hits}, O_APPEND | O_CREAT | O_WRONLY)
        write(file, fsencode(hit))
        close(file)
    return probe
_${name} = _${name}()
`;
    return [{ at: first.startIndex, text }];
  },
};

const go: Language = {
  blocks: /^(block|statement_list|(expression|type|default|communication)_case)$/,
  // A jump would pass a probe before its label, and a `case` of `select` starts with a statement.
  statements: /^(?!labeled_|send_|receive_).*(_statement|_declaration)$/,
  functions: /^(function_declaration|method_declaration|func_literal)$/,
  call: plainCall,
  define(name, root, text) {
    const clause = childrenOf(root).find(({ type }) => type === "package_clause");
    if (!clause) return undefined;
    const imports = ["os", "runtime", "strconv", "strings", "sync"].map((each) => `assay_${each} "${each}"`);
    const helper = `
var ${name}Lock assay_sync.Mutex
var ${name}Counts = map[int]int{}
var ${name}Seen = map[string]bool{}

func ${name}(id int) {
	${name}Lock.Lock()
	defer ${name}Lock.Unlock()
	${name}Counts[id]++
	if ${name}Counts[id] > 20000 { return }
	caller := assay_os.Getenv("ASSAY_TEST_FILE")
	var stack [64]uintptr
	frames := assay_runtime.CallersFrames(stack[:assay_runtime.Callers(2, stack[:])])
	for more := ${name}Counts[id] < 20000; more; {
		var frame assay_runtime.Frame
		frame, more = frames.Next()
		if assay_strings.HasPrefix(frame.Function, "sync.") { break }
		if !assay_strings.HasSuffix(frame.File, "_test.go") || assay_strings.HasSuffix(frame.Function, ".TestMain") { continue }
		if assay_strings.Contains(frame.Function, ".Test") && !assay_strings.Contains(frame.Function, ").Test") { caller = frame.File }
	}
	hit := assay_strconv.Itoa(id) + "\\t" + caller + "\\n"
	if ${name}Seen[hit] { return }
	${name}Seen[hit] = true
	file, err := assay_os.OpenFile(${hits}, assay_os.O_APPEND|assay_os.O_CREATE|assay_os.O_WRONLY, 0600)
	if err != nil { panic(err) }
	file.WriteString(hit)
	file.Close()
}
`;
    return [
      { at: clause.endIndex, text: `; import (${imports.join("; ")})` },
      { at: text.length, text: helper },
    ];
  },
};

const rust: Language = {
  blocks: /^block$/,
  statements: /^(?!label$|.*_item$|.*comment$|macro_definition$|use_declaration$)/,
  functions: /^(function_item|closure_expression)$/,
  isOpaque: (node) =>
    /^(const_item|static_item|const_block|enum_item|array_type|type_arguments|macro_definition)$/.test(
      node.type,
    ) || childrenOf(node).some(({ type, text }) => type === "function_modifiers" && /\bconst\b/.test(text)),
  // Whole in itself, since an inner module would not see a function of the file.
  call(_name, id, statement) {
    let first = statement;
    while (/^attribute_item$|comment$/.test(first.previousNamedSibling?.type ?? ""))
      first = first.previousNamedSibling ?? first;
    const steps = [
      "extern crate std as assay;",
      "static HIT: assay::sync::Once = assay::sync::Once::new();",
      "HIT.call_once(|| {",
      `let hit = assay::format!("${id}\\t{}\\n", assay::env::var("ASSAY_TEST_FILE").unwrap_or_default());`,
      `let mut file = assay::fs::OpenOptions::new().create(true).append(true).open(${hits}).unwrap();`,
      "assay::io::Write::write_all(&mut file, hit.as_bytes()).unwrap(); });",
    ];
    return {
      at: first.startIndex,
      text: `#[allow(unused, unused_qualifications)] let () = { ${steps.join(" ")} }; `,
    };
  },
  define: () => [],
};

const java: Language = {
  blocks: /^(block|constructor_body|switch_block_statement_group)$/,
  statements: /_statement$|^(local_variable_declaration|switch_expression)$/,
  functions: /^(method_declaration|(compact_)?constructor_declaration|lambda_expression)$/,
  call: (name, id, { startIndex }) => ({ at: startIndex, text: `${name}.hit(${id}); ` }),
  define: (name, _root, text) => [
    {
      at: text.length,
      text: `
final class ${name} {
  private static final java.util.Map<Integer, Integer> COUNTS = new java.util.HashMap<Integer, Integer>();
  private static final java.util.Set<String> SEEN = new java.util.HashSet<String>();

  static synchronized void hit(int id) {
    int count = COUNTS.containsKey(id) ? COUNTS.get(id) + 1 : 1;
    if (count > 20000) return;
    COUNTS.put(id, count);
    java.util.Set<String> callers = new java.util.TreeSet<String>();
    boolean isAnyones = count == 20000;
    for (java.lang.StackTraceElement frame : new java.lang.Throwable().getStackTrace()) {
      String owner = frame.getClassName();
      isAnyones |= frame.getMethodName().equals("<clinit>");
      if (!owner.startsWith("java") && !owner.startsWith("org.junit."))
        callers.add(owner.substring(0, owner.lastIndexOf('.') + 1).replace('.', '/') + frame.getFileName());
    }
    java.lang.StringBuilder hit = new java.lang.StringBuilder().append(id).append('\\t');
    if (!isAnyones) for (String caller : callers) hit.append(caller).append('\\t');
    if (!SEEN.add(hit.append('\\n').toString())) return;
    try (java.io.OutputStream file = new java.io.FileOutputStream(${hits}, true)) {
      file.write(hit.toString().getBytes("UTF-8"));
    } catch (java.io.IOException error) {
      throw new java.lang.AssertionError(error);
    }
  }
}
`,
    },
  ],
};

const languages: Record<string, Language> = {
  javascript,
  typescript: javascript,
  tsx: javascript,
  python,
  go,
  rust,
  java,
};

interface Probed {
  text: string;
  probes: Probe[];
  /** If anything on a line runs, one of its probes has. A line that cannot be probed is left out. */
  byLine: Map<number, Probe[]>;
}

/** Numbers its probes from `firstId`. Undefined where there are none. The file's grammar must be loaded. */
export function placeProbes(
  { path, text, lines }: { path: string; text: string; lines: number[] },
  firstId: number,
): Probed | undefined {
  const language = languages[grammarOf(path) ?? ""];
  if (!language) return undefined;
  return readTree(path, text, (root) => {
    const name = `assayProbe${firstId}`;
    const insertions = root.hasError ? undefined : language.define(name, root, text);
    if (!insertions) return undefined;
    const probes = new Map<number, Probe>();
    const probeBefore = ({ statement, runsOnLoad }: Anchor): Probe => {
      const known = probes.get(statement.id);
      if (known) return known;
      const probe = { id: firstId + probes.size, runsOnLoad };
      probes.set(statement.id, probe);
      insertions.push(language.call(name, probe.id, statement, text));
      return probe;
    };
    const byLine = new Map<number, Probe[]>();
    for (const [line, anchors] of anchorsByLine(language, root, lines))
      if (anchors.every((each) => each !== undefined))
        byLine.set(line, [...new Set(anchors.map(probeBefore))]);
    return probes.size > 0
      ? { text: inserted(text, insertions), probes: [...probes.values()], byLine }
      : undefined;
  });
}

/** A JavaScript file with one probe, which tells that it was loaded. It is not parsed, since bundles are large. */
export function withLoadProbe(text: string, id: number): string {
  const name = `assayProbe${id}`;
  return `${text}${javascriptProbe(name)}${name}(${id});\n`;
}

/** The statement that has started whenever a word matters. For a function's heading, that is its first. */
interface Anchor {
  statement: SyntaxNode;
  runsOnLoad: boolean;
}

const idleWord = /^([{}()[\];,]|export|default|\s*)$/;

/** For each word on `lines` that does something by itself, its anchor, if it has one. */
function anchorsByLine(
  language: Language,
  root: SyntaxNode,
  lines: number[],
): Map<number, (Anchor | undefined)[]> {
  const found = new Map<number, (Anchor | undefined)[]>();
  // A list and no recursion, since generated expressions nest deeply.
  const visits: {
    node: SyntaxNode;
    lines: number[];
    anchor?: Anchor;
    runsOnLoad: boolean;
    isOpaque: boolean;
  }[] = [{ node: root, lines, runsOnLoad: true, isOpaque: false }];
  for (const { node: parent, ...outer } of visits) {
    const isBlock = language.blocks.test(parent.type);
    for (const node of parent.children) {
      if (!node || /comment$/.test(node.type)) continue;
      const [first, last] = [node.startPosition.row + 1, node.endPosition.row + 1];
      const lines = outer.lines.filter((line) => first <= line && line <= last);
      if (lines.length === 0) continue;
      let { anchor, runsOnLoad } = outer;
      if (isBlock && isStatement(language, node)) anchor = { statement: node, runsOnLoad };
      const body = language.functions.test(node.type) ? node.childForFieldName("body") : null;
      if (body && language.blocks.test(body.type)) {
        const statement = firstStatement(language, body);
        runsOnLoad = false;
        anchor = statement && { statement, runsOnLoad };
      }
      const isOpaque = outer.isOpaque || Boolean(language.isOpaque?.(node));
      if (node.childCount > 0) visits.push({ node, lines, anchor, runsOnLoad, isOpaque });
      else if (!idleWord.test(node.text))
        for (const line of lines)
          found.set(line, [...(found.get(line) ?? []), isOpaque ? undefined : anchor]);
    }
  }
  return found;
}

function firstStatement(language: Language, block: SyntaxNode): SyntaxNode | undefined {
  return childrenOf(block)
    .flatMap((child) => (child.type === "statement_list" ? childrenOf(child) : child))
    .find((child) => isStatement(language, child));
}

/** Of a block's child. A bare string is a directive or a docstring, which must stay first. */
function isStatement({ statements }: Language, node: SyntaxNode): boolean {
  const isBareString =
    node.type === "expression_statement" && /string$/.test(node.firstNamedChild?.type ?? "");
  return node.isNamed && statements.test(node.type) && !isBareString;
}

function childrenOf(node: SyntaxNode): SyntaxNode[] {
  return node.namedChildren.filter((child) => child !== null);
}

/** Of two at one offset, the earlier in the list comes first. */
function inserted(text: string, insertions: Insertion[]): string {
  const sorted = insertions.toSorted((a, b) => a.at - b.at);
  const pieces = sorted.map(
    ({ at, text: added }, index) => text.slice(sorted[index - 1]?.at ?? 0, at) + added,
  );
  return pieces.join("") + text.slice(sorted.at(-1)?.at ?? 0);
}
