import { isIPv4, isIPv6 } from "node:net";
import { findPhoneNumbersInText, isPossiblePhoneNumber } from "libphonenumber-js";
import type { Span } from "../../platform/secret-scanner.ts";

/** The group `value` is removed, or else the whole match. Every pattern must run in linear time. */
type Rule = [kind: string, pattern: RegExp, confirm?: (value: string) => boolean];

const passwordName = "pass(?:word|wd|phrase)|pwd|_pass";
const secretName = `${passwordName}|secret|token|credentials?|(?:api|access|private|secret)[_-]?key`;
const assigned = String.raw`\\?["'\]]{0,2}[ \t]{0,20}(?::[ \t]?(?:str|string)[ \t]?)?(?:=>|:=|[:=])[ \t]{0,20}`;
const bareValue = String.raw`(?<value>[^\s"'\x60,;&\\()<>{}[\]$=][^\s"'\x60,;\\()<>{}[\]]{3,500})(?![^\s"'\x60,;\\)}])`;
const quotedValue = String.raw`\\?(?<quote>["'\x60])(?!\$\{|\{\{)(?<value>[^\n]{1,500}?)\\?\k<quote>`;
const cutMark = String.raw`\n\[… \d+ characters left out …\]\n`;

const secretRules: Rule[] = [
  [
    "secret",
    /-----BEGIN [A-Z ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----(?<value>(?:[\w+/=\s\\:,]|-(?!----)){16,12000})/dg,
  ],
  // The body of a key whose first line is outside a diff's context.
  ["secret", /^[-+ ]?(?<value>[A-Za-z\d+/]{64,76})\r?$/dgm, (line) => /[G-Z]/.test(line) && /\d/.test(line)],
  ["secret", /\b(?:AKIA|ASIA)[A-Z\d]{16}\b|\bAIza[\w-]{35}|\b[sr]k_live_\w{16,200}/dg],
  ["secret", /(?<![\w-])eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*/dg],
  ["secret", /\b(?:Bearer|Basic) (?<value>[\w.~+/-]{12,}=*)/dg, (value) => /\d|.[A-Z]/.test(value)],
  ["secret", /:\/\/[^\s:/@]{0,100}:(?<value>[^\s/]{1,200})@/dg],
  [
    "secret",
    new RegExp(`(?:${secretName})${assigned}${quotedValue}`, "dgi"),
    (value) => /^[^"'`].{3}/.test(value),
  ],
  ["secret", new RegExp(`(?:${secretName})${assigned}${bareValue}`, "dgi"), isNoExpression],
  ["secret", new RegExp(`(?:${secretName.toUpperCase()})=${bareValue}`, "dg")],
  ["secret", new RegExp(String.raw`(?:${passwordName}): (?<value>[a-z]{4,100})\r?$`, "dgim"), isNoTypeName],
  // Output may have been shortened before it came here, and no scanner knows half a secret.
  ["cut", new RegExp(String.raw`(?<!\S)\S+(?=${cutMark})|(?<=${cutMark})\S+|(?<!\S)\S{8,}(?=…(?!\S))`, "dg")],
];

const personalRules: Rule[] = [
  [
    "email",
    /(?<![\p{L}\d])[\p{L}\d][\p{L}\d._%+-]{0,63}@(?:[\p{L}\d-]{1,63}\.){1,8}\p{L}{2,24}/dgu,
    (address) => !/^git@|@\dx\.\w+$/.test(address),
  ],
  ["phone", /(?<![\w)])\+\d[\d ().-]{6,20}\d(?!\w)/dg, isPhoneNumber],
  ["phone", /(?<![\w.])(?:\([2-9]\d\d\) ?|[2-9]\d\d[.-])\d{3}[.-]\d{4}(?![\w-])/dg],
  ["phone", /(?:phone|mobile|\btel|\bfax)(?:[_ ]?number)?["':=. ]{1,5}(?<value>\(?\d[\d ()./-]{6,18}\d)/dgi],
  ["card", /(?<![\w.])[2-6]\d{3}(?:\d{9,15}|(?:[ -]\d{4}){3}|[ -]\d{6}[ -]\d{4,5})(?!\w)/dg, passesLuhn],
  ["ip", /(?<![\w.])(?:\d{1,3}\.){3}\d{1,3}(?!\w|\.\d)/dg, (ip) => isIPv4(ip) && !/^(127|0|255)\./.test(ip)],
  ["ip", /(?<![\w:])[\da-f]{4}(?::[\da-f]{0,4}){2,7}(?![\w:])/dgi, (ip) => isIPv6(ip) && /:.*\d/.test(ip)],
  [
    "user",
    /(?:(?<![\w.])\/(?:home|Users)\/|\b[A-Za-z]:[\\/]{1,2}[Uu]sers[\\/]{1,2})(?<value>[\p{L}\d._-]+(?: [\p{L}]+(?=[\\/]))?)/dgu,
  ],
  // A United States Social Security number, and a United Kingdom National Insurance number.
  ["id", /(?<!\w|\w-)\d{3}-\d\d-\d{4}(?![\w-])|\b[A-CEGHJ-PR-TW-Z]{2} ?\d\d ?\d\d ?\d\d ?[A-D]\b/dg],
  [
    "id",
    /(?:\bssn|passport|(?:national|tax)[_ ]?id)(?:[_ ]?(?:number|no))?["':= ]{1,5}(?<value>[A-Z]{0,3}\d[\dA-Z-]{5,20})/dgi,
  ],
];

/** Personal data, and the secrets that are known by their place more than by their shape. */
export function findByRules(text: string): Span[] {
  return [...secretRules, ...personalRules].flatMap(([kind, pattern, confirm = () => true]) =>
    [...text.matchAll(pattern)].flatMap(({ indices }) => {
      const [start, end] = indices?.groups?.value ?? indices?.[0] ?? [0, 0];
      return confirm(text.slice(start, end)) ? [{ start, end, kind }] : [];
    }),
  );
}

/** `settings.password` and `nextToken` are code; `hunter2` is not. */
function isNoExpression(value: string): boolean {
  return !/^[!*&]?[a-z_]+(?:(?:\??\.|::|->)\w+)*[?!:]?$/i.test(value);
}

function isNoTypeName(word: string): boolean {
  return !/^(string|bytes|text|null|none|true|false|required|optional|password|\w*str)$/i.test(word);
}

function isPhoneNumber(text: string): boolean {
  return isPossiblePhoneNumber(text) || findPhoneNumbersInText(text).length > 0;
}

function passesLuhn(number: string): boolean {
  const digits = [...number.replace(/\D/g, "")].reverse().map(Number);
  const weighted = digits.map((digit, index) => (index % 2 ? ((digit * 2) % 10) + Number(digit > 4) : digit));
  return weighted.reduce((sum, digit) => sum + digit) % 10 === 0;
}
