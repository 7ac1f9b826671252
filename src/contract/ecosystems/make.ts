import { type Ecosystem, watchesOrRewrites } from "./ecosystem.ts";

const rule = /^([\w .-]+)::?(?![:=])(.*)((?:\n\t.*)*)/gm;

export const make: Ecosystem = {
  name: "make",
  async checks(folder) {
    const file = ["GNUmakefile", "makefile", "Makefile"].find(folder.has);
    if (!file) return {};
    const rules = [...(await folder.read(file)).replaceAll("\r", "").matchAll(rule)];
    const rulesFor = (target: string) =>
      rules.filter(([, targets = ""]) => targets.split(" ").includes(target));
    const isSafe = (target: string) => {
      const reached = new Set([target]);
      for (const each of reached) {
        for (const [text, , needs = ""] of rulesFor(each)) {
          if (watchesOrRewrites(text)) return false;
          for (const need of needs.match(/[\w.-]+/g) ?? []) reached.add(need);
        }
      }
      return true;
    };
    const first = (...targets: string[]) => {
      const target = targets.find((each) => rulesFor(each).length > 0 && isSafe(each));
      return target && `make ${target}`;
    };
    return {
      test: first("test", "tests", "check"),
      lint: first("lint"),
      types: first("typecheck"),
      build: first("build"),
    };
  },
};
