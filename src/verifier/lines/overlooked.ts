// A half-done change holds all of its own lines. One kind shows all the same: it starts to clean a key before it looks it
// up, and leaves another function that looks the key up as it is given. To finish the edit there is that line's mutant.
import { type Mutant, parametersOf, quoted } from "./mutations.ts";
import { above, callOf, child, isFunction, type Node, parts, type Statement } from "./statements.ts";

interface Lookup {
  /** The map or set, as written. */
  store: string;
  key: Node;
  scope: Node;
}

const keyedMethod =
  /^(.+)\.(get(_mut|OrDefault)?|set(default)?|has|add|put(IfAbsent)?|computeIf\w+|insert|entry|contains(Key|_key)?|delete|remove|discard|pop|Load|Store|Delete)$/s;

function lookupAt(node: Node): Lookup[] {
  const { callee = "", values = [] } = callOf(node) ?? {};
  const [first, second] = callee === "delete" ? values : parts(node);
  const [store, key] =
    callee === "delete" || /^(subscript(_expression)?|index_expression)$/.test(node.type)
      ? [first?.text, second]
      : /^(binary|comparison)_/.test(node.type) && node.children.some(({ type }) => /^(not )?in$/.test(type))
        ? [second?.text, first]
        : [keyedMethod.exec(callee)?.[1], values[0]];
  const scope = store && key ? above(node, isFunction) : undefined;
  return store && key && scope && !isGiven(store, scope) ? [{ store, key, scope }] : [];
}

const isGiven = (name: string, scope: Node) => parametersOf(scope).some((each) => each.name === name);
const lookupsIn = (statements: Statement[]) => statements.flatMap(({ nodes }) => nodes.flatMap(lookupAt));
const wordsOf = ({ text }: Node): string[] => text.split(/([\w$]+)/);

/** The last value that the function gave to the key's name, or else the key as written. */
function meaningOf({ key, scope }: Lookup, assignments: Node[]): Node {
  const assignment = assignments.findLast(
    (each) => scope.start < each.start && each.end <= key.start && targetOf(each)?.text === key.text,
  );
  const value = child(assignment, "value") ?? child(assignment, "right") ?? key;
  return value.type === "expression_list" ? (parts(value)[0] ?? value) : value;
}

const targetOf = (node: Node) => child(node, "name") ?? child(node, "pattern") ?? child(node, "left");

/** `place` names a lookup on both sides of the change. A bare one goes by a parameter as it was given. */
function readLookups(statements: Statement[]) {
  const assignments = statements.flatMap(({ nodes }) =>
    nodes.filter(({ type }) =>
      /^(variable_declarator|assignment\w*|(let|short_var)_declaration)$/.test(type),
    ),
  );
  return lookupsIn(statements).map((lookup) => {
    const value = meaningOf(lookup, assignments);
    const place = `${child(lookup.scope, "name")?.text} ${lookup.store}`;
    return { ...lookup, value, place, isBare: isGiven(value.text, lookup.scope) };
  });
}

/** The change's edit of a key, made to each lookup in the same store that it left as it was. */
export function overlookedEdits(before: Statement[], after: Statement[]): Mutant[] {
  const old = readLookups(before);
  const wasBare = new Set(old.flatMap(({ place, isBare }) => (isBare ? place : [])));
  const wasEdited = new Set(old.flatMap(({ place, isBare }) => (isBare ? [] : place)));
  const lookups = readLookups(after).filter(({ place }) => wasBare.has(place) && !wasEdited.has(place));
  const edits = new Map<string, (key: string) => string>();
  for (const { store, value, scope } of lookups) {
    const words = wordsOf(value);
    const [given, ...others] = words.filter(
      (word, at) => words[at - 1] !== "." && isGiven(word, scope) && word !== "self",
    );
    if (!given || others.length > 0 || !callOf(value)) continue;
    const isCall = (at: number) => words[at + 1]?.startsWith("(");
    edits.set(store, (key) => words.map((word, at) => (word === given && !isCall(at) ? key : word)).join(""));
  }
  return lookups.flatMap(({ store, key, isBare }) => {
    const text = isBare ? edits.get(store)?.(key.text) : undefined;
    if (!text) return [];
    const tried = `The change left this lookup as it was. ${quoted(key)} became ${quoted({ text })} here too`;
    return { start: key.start, end: key.end, text, tried };
  });
}
