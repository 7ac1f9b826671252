// Plain JavaScript, so that Node can start it from the source as well as from the bundle.
import { parentPort, workerData } from "node:worker_threads";

/** Wherever the bundler put this file. A worker that starts there with it as `workerData` counts tokens. */
export const address = import.meta.url;

/** Merging is quadratic in the length of a word, so text is counted in short pieces, cut at spaces. */
const pieces = /[\s\S]{1,400}(?= |$)|[\s\S]{1,400}/gu;
const specialTokensAsText = { disallowedSpecial: new Set() };

async function serve() {
  const { countTokens } = await import("gpt-tokenizer/encoding/cl100k_base");
  parentPort.on("message", (text) => {
    let tokens = 0;
    for (const [piece] of text.matchAll(pieces)) tokens += countTokens(piece, specialTokensAsText);
    parentPort.postMessage(tokens);
  });
}

if (workerData === address) serve();
