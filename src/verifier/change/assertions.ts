import { mask } from "./code.ts";
import type { Language } from "./paths.ts";

const patterns: Record<Language, RegExp> = {
  javascript:
    /(?<!function\s+)\b(?:assert\w*(?:\s*\.\s*\w+)*|expect(?:TypeOf|\.soft|\.poll)?|(?:t|tt|st)\s*\.\s*(?:ok|notOk|is|not|true|false|truthy|falsy|same|like|match|regex|error|fail|snapshot|\w*(?:[eE]quals?|[tT]hrows?\w*|[rR]ejects?)))\s*\(|(?<![.\w])(?:ok|equal|match|throws|rejects|(?:not|deep|strict|doesNot)\w*(?:Equal|Throw|Match|Reject))\s*\(|\.should\b/g,
  python:
    /(?<![.\w])assert\b|(?<!def\s+)\b_?assert\w+\s*\(|\b(?:pytest\.)?(?:raises|warns)\s*\(|\b(?:self|pytest)\.fail\s*\(|\braise\s+AssertionError\b/g,
  go: /\b(?:t|tb|b|f)\.(?:Errorf?|Fatalf?|Fail(?:Now)?)\(|\b(?:assert|require)\.(?!New\()\w+\(|(?<!func\s+)\b(?:assert\w*|Expect)\(/g,
  rust: /\b(?:debug_|prop_)?assert\w*\s*!|(?<!fn\s+)\bassert\w*\s*\(|\bpanic\s*!|\bshould_panic\b|\.(?:unwrap|expect)_err\s*\(/g,
  java: /(?<!void\s+)\b(?:assert\w*|verify|fail)\s*[({]|\bassert\s+(?!\()|\bexpected\s*=\s*\w+\.class/g,
  shell: /(?:^|[;&|!]|\bif)[ \t]*(?:\[\[?|test|diff|cmp|grep|assert\w*)[ \t]/gm,
};

/** Comments and strings hold none. */
export function countAssertions(text: string, language: Language): number {
  return mask(text, language).match(patterns[language])?.length ?? 0;
}
