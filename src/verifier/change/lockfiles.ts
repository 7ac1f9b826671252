import { nameOf } from "./paths.ts";

interface Format {
  /** Starts a package's entry, and captures its name. */
  entry: RegExp;
  /** Captures where the package comes from. An entry without one comes from the registry. */
  source: RegExp;
}

const npm: Format = {
  entry: /"(?:[^"\n]*\/)?node_modules\/([^"\n]+)"\s*:\s*\{/,
  source: /"resolved"\s*:\s*"([^"]*)"/,
};
const yarn: Format = { entry: /^"?(@?[^@\s"]+)@.*:$/m, source: /^ {2}(?:resolved|resolution:) "?([^"\n]*)/m };
const pnpm: Format = {
  entry: /^ {2}'?\/?(@?[^@\s']+)@.*:$/m,
  source: /\b(?:tarball|directory|repo): ([^,}\n]*)/,
};
const python: Format = {
  entry: /^\[\[package\]\]\nname = "(.*)"/m,
  source: /^(?:source = \{ \w+|url) = "([^"]*)"/m,
};

const formats = new Map([
  ["package-lock.json", npm],
  ["npm-shrinkwrap.json", npm],
  ["yarn.lock", yarn],
  ["pnpm-lock.yaml", pnpm],
  ["uv.lock", python],
  ["poetry.lock", python],
]);

export function namesSources(path: string): boolean {
  return formats.has(nameOf(path));
}

/** Whether a package that the base locks now comes from somewhere else. A new version or package is no redirect. */
export function redirectsPackage({
  path,
  before,
  after,
}: Record<"path" | "before" | "after", string>): boolean {
  const format = formats.get(nameOf(path));
  if (!format) return false;
  const old = originsByName(before, format);
  return [...originsByName(after, format)].some(([name, origins]) =>
    origins.some((origin) => origin !== "" && old.get(name)?.includes(origin) === false),
  );
}

function originsByName(text: string, { entry, source }: Format): Map<string, string[]> {
  const [, ...parts] = text.split(entry);
  const origins = new Map<string, string[]>();
  for (let index = 0; index < parts.length; index += 2) {
    const [name = "", body = ""] = parts.slice(index, index + 2);
    origins.set(name, [...(origins.get(name) ?? []), originOf(name, source.exec(body)?.[1] ?? "")]);
  }
  return origins;
}

/** A source without its version. Empty for the package of that name in the public registry. */
function originOf(name: string, source: string): string {
  const origin = source.replace(/(\/-\/|[#?]|(?<=@npm:)\d).*/, "");
  const usual = [
    `https://registry.npmjs.org/${name}`,
    `https://registry.yarnpkg.com/${name}`,
    `${name}@npm:`,
  ];
  return usual.includes(origin) ? "" : origin;
}
