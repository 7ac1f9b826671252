// No test can tell a tidy-up from the old code, so that putting one back goes unnoticed is no news. An edit that loses or
// gains an operator, a value or a name is no tidy-up: that is how a regression gets in beside a fix.
import { withoutComments } from "../change/code.ts";

/** The two texts of a hunk. */
export interface Rewrite {
  old: string;
  now: string;
}

/** A conversion is a word apart from the type of its name. */
const word =
  /\b(?:int|bool|[sS]tring)\(|[\p{L}\p{N}_]+(?:\.\d+)?|[=!]==?|[<>]=|&&|\|\||\?\?|\?\.|=>|->|:=|[^\s\p{L}\p{N}_]/gu;
/** Words that say how code is laid out, and not what it computes. */
const form =
  /^(const|let|var|final|mut|private|static|function|def|func|fn|if|else|elif|then|return|int|long|string|String|number|boolean|bool|=>|->|:=|[=?:;,.(){}$"'`])$/;
const declaration = /\b(?:const|let|var|function|def|func|fn)\s+(?:mut\s+)?(\w+)|(\w+)(?:\s*:=|\s=\s)/g;
const signature = /^.*\b(?:function|def|func|fn|private|static)\b[^=\n]*?(\w+)\s*\((.*)$/gm;
const raising = /^.*\b(throw|raise|panic|Errorf|errors\.New|bail|expect)\b.*$/gm;
const sentence = /(["'`])[^"'`\n]*\w \w[^\n]*\1/g;

/** So many words that differ are no slip, and so many that agree are no chance. */
const manyWords = 4;

/**
 * `anew`: code that was added or written afresh, of which its own mutants say more than the old code can.
 * `others` is the new code of the file's other hunks, which this one may have moved some of its own into.
 */
export function kindOfHunk(path: string, rewrite: Rewrite, others: string[]): "tidy-up" | "anew" | "edit" {
  const [old = "", now = ""] = [rewrite.old, rewrite.now].map((text) => withoutComments(text, path));
  const [oldWords, nowWords] = [wordsOf(old), wordsOf(now)];
  if (oldWords.length === 0) return "anew";
  if (nowWords.length === 0) return hasMoved(oldWords, others) ? "tidy-up" : "edit";
  if (oldWords.join(" ") === nowWords.join(" ")) return "tidy-up";

  const isNewlyUsed = (name: string) => nowWords.includes(name) && !oldWords.includes(name);
  const helpers = others.filter((text) => declaredIn(text).slice(0, 1).some(isNewlyUsed));
  const whole = [now, ...helpers.map((text) => withoutComments(text, path))].join("\n");
  const wholeWords = wordsOf(whole);
  const names = new Set([
    ...declaredIn(whole).filter((name) => !oldWords.includes(name)),
    ...declaredIn(old).filter((name) => !wholeWords.includes(name)),
  ]);
  const [was, is] = [meaningOf(oldWords, names), meaningOf(wholeWords, names)];
  const [lost, gained] = [was.filter((each) => !is.includes(each)), is.filter((each) => !was.includes(each))];
  if (lost.length > 0 && gained.length > 1 && lost.length + gained.length >= manyWords)
    return dropsCase(old, [now, ...others].join("\n"), names) ? "edit" : "anew";
  const keywordsOf = (words: string[]) => words.filter((each) => form.test(each) && /\w|[?>]/.test(each));
  // The same words in another order, and no more, are operands or arguments that changed places.
  const isReshaped = names.size > 0 || keywordsOf(oldWords).join() !== keywordsOf(nowWords).join();
  const isAlike = lost.length + gained.length === 0 && !losesExit(oldWords, wholeWords);
  return isReshaped && isAlike ? "tidy-up" : "edit";
}

function meaningOf(words: string[], names = new Set<string>()): string[] {
  return [...new Set(words)].filter((each) => !form.test(each) && !names.has(each));
}

/** Removed code that another hunk now has would only do its work twice if it were put back. */
function hasMoved(words: string[], others: string[]): boolean {
  const inOrder = (some: string[]) => ` ${some.filter((each) => !form.test(each)).join(" ")} `;
  return (
    meaningOf(words).length >= manyWords &&
    others.some((text) => inOrder(wordsOf(text)).includes(inOrder(words)))
  );
}

/** A text or a number that code asks about. Every way of counting has its own zeros and ones. */
const asked = /(?:\bcase |[=!]==? |[<>]=? )(?:["']([^"'\n]+)["']|([2-9]\b|\d[\d.]+))/g;
/** A call that is a statement, and what it acts on. */
const effect = /^\s*(?:await |defer )?(?:(?:this|self)\.)?(\w+)[\w.]*\(.*\);?$/gm;

/** However it is written, the same behaviour asks about the same values, acts on the same things, and can fail. */
function dropsCase(old: string, now: string, locals: Set<string>): boolean {
  const values = [...old.matchAll(asked)].map(([, text, number]) => text ?? number ?? "");
  const subjects = [...old.matchAll(effect)]
    .map(([, name = ""]) => name)
    .filter(
      (name) => !locals.has(name) && !/^(console|fmt|System|print\w*|log\w*|[A-Z]\w?|Err|Some)$/.test(name),
    );
  const kept = ` ${now.match(word)?.join(" ")} `;
  const isLost = (text: string) => !kept.includes(` ${text.match(word)?.join(" ") ?? ""} `);
  return [...values, ...subjects].some(isLost) || (old.search(raising) >= 0 && now.search(raising) < 0);
}

/** Without the wording of errors. */
function wordsOf(code: string): string[] {
  return code.replace(raising, (line) => line.replace(sentence, '""')).match(word) ?? [];
}

/** Functions first, with their parameters, and then variables. */
function declaredIn(code: string): string[] {
  const functions = [...code.matchAll(signature)].flatMap(([, name = "", rest = ""]) => [
    name,
    ...(rest.split(")", 1)[0]?.match(/[A-Za-z_]\w*/g) ?? []),
  ]);
  return [...functions, ...[...code.matchAll(declaration)].map(([, one, other]) => one ?? other ?? "")];
}

/** An `else` or a `return` that goes, with nothing in its place, lets the code run on. */
function losesExit(old: string[], now: string[]): boolean {
  const count = (words: string[], ...wanted: string[]) =>
    words.filter((each) => wanted.includes(each)).length;
  if (count(now, "?", "=>", "->") > count(old, "?", "=>", "->")) return false;
  if (count(now, "return") < count(old, "return")) return true;
  return count(now, "else", "elif") < count(old, "else", "elif") && count(now, "return") === 0;
}
