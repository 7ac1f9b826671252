// Whether an edit of a test file could leave anything behind for other test files. In doubt, it could.
import { skeletonOf } from "./code.ts";
import { languageOf } from "./paths.ts";

const readable = /\.([cm]?[jt]sx?|py|go|rs|java)$/;
const runsAlone = /^if __name__ == .__main__.:\s+\w+\.main\(\)\s*$/m;
const statementEnd = /[\n;{}]|=>|->|&&|\|\||:(?=\s)|\b(?:and|or|else)\b/;

/** Words for replacing things, changing them in place, running before other tests, or leaving the process. */
const changesState = new RegExp(
  [
    /patch|mock|stub|spy|fake|fixture|global|environ|reflect|reload|regist|install|config|reset|\binit/,
    /write|exec|spawn|process|unlink|rename|copy|chdir|mkdir|rmtree|symlink|setup|teardown|pytest_|load_tests/,
    /\b(del|delete|nonlocal|eval|vars|unsafe|static|sys|os|open|rm|cp|prototype|only|TestMain)\b/,
    /\b(set|define|before|after)\w*\s*\(|\b(set|del|get)attr\b|__\w+__|\+\+|--|<-|@(before|after)/,
    /\.(assign|update|append|extend|insert|push|pop|shift|unshift|splice|add|put|remove|clear|store|lock)\w*\b/,
  ]
    .map(({ source }) => source)
    .join("|"),
  "i",
);
const assigns = /(?<![=!<>])=(?![=>])/;
const assignsInside = /(\.\s*\w+|\]|^\*\w+)\s*(,[\w\s,.]*)?[-+*/%|&^?]*=(?!=)/;
const declares = /^(for\s*\(\s*)?(export\s+)?(const|let|var|final)\b|^[\w<>[\], ]+ \w+ =|:=/;
const startsWithCall = /^(?:(?:await|void|new|with|defer|go)\s+|[@(!])*([\w$.:?[\]"]+)!?\s*[(`]/;
const keepsResult = /^(?:(?:const|let|var)\s+)?(\w+)\s*:?=.*\(/;
const onlyChecks =
  /^(self\.|Assert(ions)?\.)?(assert|expect|require\.|should|t\.|pytest\.(mark|raises|warns)|(test|it|describe|suite|context|if|for|while|return|function|async|func|import|subTest)\b)|^\.(to|not|is)/;
const steers = /\b(if|return|raise|throw|try|skip\w*|ignore|Disabled)\b/i;
const imports = /\b(import|from|require|use|mod)\b/;
const importsForEffect = /^import\s*""/;

interface TestEdit {
  path: string;
  before: string;
  after: string;
}

/**
 * Whether the edit only adds or alters tests that compute values and assert on them. `newModules` name the
 * source files that the change adds, which may do anything as they load. It needs the grammar loaded.
 */
export function onlyAsserts({ path, before, after }: TestEdit, newModules: string[]): boolean {
  if (!readable.test(path)) return false;
  const loadsNewModule = (line: string) =>
    imports.test(line) && newModules.some((name) => line.includes(name));
  if (after.split("\n").some(loadsNewModule)) return false;

  const isPython = languageOf(path) === "python";
  const hasEffect = (statement: string) => {
    const called = startsWithCall.exec(statement)?.[1];
    return (
      changesState.test(statement) ||
      importsForEffect.test(statement) ||
      assignsInside.test(statement) ||
      (!isPython && assigns.test(statement) && !declares.test(statement)) ||
      // A call whose value is thrown away is there for what it does.
      (called !== undefined && !onlyChecks.test(called))
    );
  };
  const effectsIn = (text: string) => {
    const statements = withoutPlainStrings(text.replace(runsAlone, ""), path)
      .split(statementEnd)
      .map((statement) => statement.trim());
    const words: string[] = statements.join(" ").match(/\w+/g) ?? [];
    const isUnused = (name = "") =>
      name === "_" || (name !== "" && words.indexOf(name) === words.lastIndexOf(name));
    const acts = (statement: string) => hasEffect(statement) || isUnused(keepsResult.exec(statement)?.[1]);
    if (!statements.some(acts)) return "";
    // A new branch could keep an old effect from being undone.
    return statements.filter((statement) => acts(statement) || steers.test(statement)).join("\n");
  };
  const [old, now] = [effectsIn(before), effectsIn(after)];
  // The arguments of an old effect must stay too, so beside one, lines may only be added.
  return old === now && (old === "" || keepsLines(before, after));
}

/** Without comments too. A string that may hold code stays. */
function withoutPlainStrings(text: string, path: string): string {
  return skeletonOf(text, path).replace(/"+/g, (blank, start: number) => {
    const literal = text.slice(start, start + blank.length);
    const isTemplate = literal.startsWith("`")
      ? literal.includes("${")
      : /f/i.test(text.slice(start - 2, start).replace(/.*\W/s, ""));
    return isTemplate ? literal : '""';
  });
}

function keepsLines(before: string, after: string): boolean {
  const lines = after.split("\n").values();
  const comesLater = (wanted: string) => {
    for (let next = lines.next(); !next.done; next = lines.next()) if (next.value === wanted) return true;
    return false;
  };
  return before.split("\n").every((line) => line.trim() === "" || imports.test(line) || comesLater(line));
}
