import { expect, test } from "vitest";
import { splitThinking } from "../../../src/model/written-text.ts";
import { parseAnswer } from "../../../src/verifier/evaluator/call.ts";
import { chunk, replied, request, served, streams } from "../scenario.ts";

async function replyTo(...deltas: object[]) {
  const answer = streams(...deltas.map((delta) => chunk(delta)), chunk({}, "stop"));
  return replied(await (await served("openai-compatible/m", answer)).model.send(request()));
}

const read = (input: unknown) => ({ function: { name: "read", arguments: input } });
const more = (input: string) => ({ function: { arguments: input } });
const a = '{"path":"a"}';
const b = '{"path":"b"}';

test.each<[string, object[]]>([
  [
    "as objects",
    [
      { index: 0, id: "x", ...read({ path: "a" }) },
      { index: 1, id: "y", ...read({ path: "b" }) },
    ],
  ],
  ["beside an empty object", [read({}), more(a), read(b), more("{}")]],
  ["encoded twice", [read(JSON.stringify(a)), read(JSON.stringify(b))]],
  [
    "in fragments with no index, id or type",
    [read('{"path":'), more('"a"}'), read('{"path":'), more('"b"}')],
  ],
  [
    "all under one index",
    [
      { index: 0, ...read(a) },
      { index: 0, ...read(b) },
    ],
  ],
  [
    "with numbers for ids",
    [
      { id: 1, ...read(a) },
      { id: 2, ...read(b) },
    ],
  ],
  ["with no function around them", [read(a).function, read({ path: "b" }).function]],
  [
    "after a delta that holds only an id",
    [
      { index: 0, id: "x" },
      { index: 0, ...read(a) },
      { index: 1, ...read(b) },
    ],
  ],
  [
    "with empty names and ids on fragments",
    [
      { id: "x", ...read("") },
      { id: "", function: { name: "", arguments: a } },
      { id: "y", ...read(b) },
    ],
  ],
])("calls that arrive %s are read", async (_, deltas) => {
  const { toolCalls } = (await replyTo(...deltas.map((delta) => ({ tool_calls: [delta] })))).message;
  expect(toolCalls).toMatchObject(["a", "b"].map((path) => ({ name: "read", input: { path } })));
  expect(new Set(toolCalls.map(({ id }) => id)).size).toBe(2);
});

test.each(["model_length", "MAX_TOKENS"])("a reply that ends with %s is cut", async (reason) => {
  const { model } = await served("openai-compatible/m", streams(chunk({ content: "Hal" }, reason)));
  expect(replied(await model.send(request())).cut).toBe(true);
});

test("chunks without choices, or with another role, do not break a reply", async () => {
  const usage = { prompt_tokens: 5, completion_tokens: 1 };
  const answer = streams({ type: "ping" }, chunk({ role: "model", content: "Hi" }, "stop"), {
    choices: null,
    usage,
  });
  const { model } = await served("openai-compatible/m", answer);
  expect(await model.send(request())).toMatchObject({
    message: { text: "Hi" },
    usage: { input: 5, output: 1 },
  });
});

test("thinking in the text is taken out, though its tags are split between chunks", async () => {
  const reply = await replyTo(...["<thi", "nk>Hmm</th", "ink>\n\nDone."].map((content) => ({ content })));
  expect(reply).toMatchObject({ message: { text: "Done." }, thinking: "Hmm" });
});

test.each([
  ["\n<think>\nHmm\n</think>\n\nDone.", "Done."],
  ["Hmm\r\n</think>\r\n\r\nDone.", "Done."],
  ["Hmm.</think>done", "done"],
  ["Hmm </think> Done.", "Done."],
  ["<think>Hmm, so", ""],
  ["Done.\n<think>Or is it", "Done."],
  ["<think>a</think>One.\n<think>b</think>Two.", "One.\nTwo."],
  ["<think>Drop `</think>` too</think>It drops `</think>`.", "It drops `</think>`."],
  ["<think>a ` b</think>Use `c`.", "Use `c`."],
  ["<thought>Hmm</thought>Done.", "Done."],
  ["[THINK]Hmm[/THINK]Done.", "Done."],
  ["<|channel|>analysis<|message|>Hmm<|end|><|start|>assistant<|channel|>final<|message|>Done.", "Done."],
])("the answer in %j is %j", (reply, text) => {
  expect(splitThinking(reply).text).toBe(text);
});

test.each([
  "It now strips `<think>` and `</think>`.",
  "`</think>` ends it.",
  "The input:\n```\n<think>\na\n</think>\n```\nis handled.",
  "A lone </think> is handled, and so is <think>.",
  "It strips <think>a</think> from replies.",
  "<think> tags are now stripped.",
  '{"reason": "It cuts at\\n</think>Done"}',
])("%j only speaks of the tag, and stays whole", (reply) => {
  expect(splitThinking(reply)).toEqual({ text: reply, thoughts: [] });
});

test("a verdict that was only thought is none", () => {
  const draft = '{"verdict": "met"}';
  expect(parseAnswer(`Maybe ${draft}</think>{"verdict": "continue"}`)).toMatchObject({
    answer: { verdict: "continue" },
  });
  expect(parseAnswer(`<think>Maybe ${draft}`)).toHaveProperty("fault");
  expect(parseAnswer(`Maybe ${draft}\n</think>\nI cannot tell.`)).toHaveProperty("fault");
});
