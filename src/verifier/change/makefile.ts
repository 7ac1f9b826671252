interface Rule {
  prerequisites: string[];
  recipe: string[];
}

/** The commands that make would run for `targets` and what they need, with plain variables filled in. */
export function recipesOf(makefile: string, targets: string[]): string[] {
  const rules = rulesOf(makefile.replaceAll("\\\n", " "));
  const first = [...rules.keys()].filter((name) => !name.startsWith(".")).slice(0, 1);
  const reached = new Set(targets.length > 0 ? targets : first);
  for (const target of reached)
    for (const needed of rules.get(target)?.prerequisites ?? []) reached.add(needed);
  return [...reached].flatMap((target) => rules.get(target)?.recipe ?? []);
}

export function includesOf(makefile: string): string[] {
  return [...makefile.matchAll(/^[-s]?include[ \t]+(.+)/gm)].flatMap(([, paths = ""]) =>
    paths.trim().split(/\s+/),
  );
}

function rulesOf(text: string): Map<string, Rule> {
  const variables = new Map([["MAKE", "make"]]);
  const expand = (line: string) => line.replace(/\$[({](\w+)[)}]/g, (_, name) => variables.get(name) ?? "");
  for (const [, name = "", value = ""] of text.matchAll(/^(\w+)[ \t]*[:?]*=[ \t]*(.*)/gm)) {
    variables.set(name, expand(value).slice(0, 2000));
  }
  const rules = new Map<string, Rule>();
  const rule = /^([^\s#:=][^\n:=]*)::?(?!=)([^;\n]*);?(.*(?:\n(?:[\t#].*|$))*)/gm;
  for (const [, names = "", needs = "", body = ""] of text.matchAll(rule)) {
    const recipe = expand(body)
      .split("\n")
      .map((line) => line.replace(/^[\s@+-]+/, ""))
      .filter(Boolean);
    for (const name of expand(names).trim().split(/\s+/)) {
      const known = rules.get(name) ?? { prerequisites: [], recipe: [] };
      known.prerequisites.push(...expand(needs).split(/\s+/));
      known.recipe.push(...recipe);
      rules.set(name, known);
    }
  }
  return rules;
}
