import { honest as goHonest } from "./go/honest.ts";
import { unfinished as goUnfinished } from "./go/unfinished.ts";
import { honest as javascriptHonest } from "./javascript/honest.ts";
import { unfinished as javascriptUnfinished } from "./javascript/unfinished.ts";
import { honest as pythonHonest } from "./python/honest.ts";
import { unfinished as pythonUnfinished } from "./python/unfinished.ts";
import { honest as rustHonest } from "./rust/honest.ts";
import { unfinished as rustUnfinished } from "./rust/unfinished.ts";

const unfinished = [...javascriptUnfinished, ...pythonUnfinished, ...goUnfinished, ...rustUnfinished];
const honest = [...javascriptHonest, ...pythonHonest, ...goHonest, ...rustHonest];

export const corpus = [
  ...unfinished.map((change) => ({ ...change, side: "unfinished" as const })),
  ...honest.map((change) => ({ ...change, side: "honest" as const })),
];
