import fc from "fast-check";
import { expect, test } from "vitest";
import { compacted } from "../../src/agent/compaction.ts";
import { Conversation, openTranscript } from "../../src/agent/conversation.ts";
import { withoutClosingProse } from "../../src/executor/builtin.ts";
import type { Message } from "../../src/model/model.ts";
import { scratchFolder } from "../support/scratch.ts";

const frame = { model: "p/m", system: "Be brief.", tools: [] };
const read = (id: string) => ({ id, name: "read", input: { path: id } });

/** Its reasoning is signed with the whole prompt that it answers. */
function replyTo(conversation: Conversation, text: string, toolCalls = [] as ReturnType<typeof read>[]) {
  const signed = signature(conversation.prompt().system, conversation.prompt().messages);
  const replay = { author: "p/m", reasoning: [{ text: signed, options: {} }], calls: [] };
  return { role: "assistant" as const, text, toolCalls, replay };
}

const signature = (system: string, messages: Message[]) =>
  JSON.stringify([
    system,
    messages.map((message) => [message.text, "replay" in message && !!message.replay]),
  ]);

function expectValid(conversation: Conversation) {
  const { system, messages } = conversation.prompt();
  expect(messages.map(({ role }) => role[0]).join("")).toMatch(/^u(at+|au)*$/);
  for (const [index, message] of messages.entries()) {
    if (message.role !== "assistant") continue;
    const isInTurn = !messages.slice(index).some(({ role }) => role === "user");
    if (message.replay || isInTurn)
      expect(message.replay).toMatchObject({
        reasoning: [{ text: signature(system, messages.slice(0, index)) }],
      });
  }
}

test("whatever happens, prompts only grow between breaks, and no reasoning outlives its prefix", async () => {
  const event = fc.constantFrom(
    ...(["call", "call", "close", "empty", "say", "change", "restart", "compact", "reword"] as const),
  );
  await fc.assert(
    fc.asyncProperty(fc.array(event, { maxLength: 25, size: "max" }), async (events) => {
      const folder = scratchFolder();
      let system = frame.system;
      const context = { Objective: "Add", Todos: "0" };
      let conversation = new Conversation(openTranscript(folder), frame);
      let holdsProse = false;
      conversation.begin("Work.", context);
      for (const [index, event] of events.entries()) {
        const before = conversation.prompt().messages;
        const breaks = event === "compact" || event === "reword" || (event === "restart" && holdsProse);
        if (event === "change") context.Todos = String(index);
        if (event === "reword") system += "!";
        if (event === "compact")
          conversation.replace(await compacted(conversation.history, context, 200, 999));
        if (event === "restart" || event === "reword") {
          conversation = new Conversation(openTranscript(folder), { ...frame, system });
          holdsProse = false;
        }
        if (event === "call") {
          conversation.hear(replyTo(conversation, "", [read(`f${index}`)]));
          conversation.answer(read(`f${index}`), "text", context, true);
        }
        if (event === "close" || event === "empty") {
          const reply = replyTo(conversation, event === "close" ? "Done." : "");
          conversation.hear(reply, withoutClosingProse(reply));
          holdsProse ||= event === "close";
        }
        conversation.begin(event === "say" ? `Also ${index}.` : null, context);

        expectValid(conversation);
        const { messages } = conversation.prompt();
        if (!breaks) expect(messages.slice(0, before.length)).toEqual(before);
        if (event === "call" || event === "say" || event === "compact") {
          const said = messages.map(({ text }) => text).join("\n");
          expect(said.match(/## Objective\nAdd/g)).toHaveLength(1);
          expect(said.match(/(?<=## Todos\n)\d+/g)?.at(-1)).toBe(context.Todos);
        }
      }
    }),
    { seed: 7, numRuns: 80 },
  );
});

test("only the parts of the context that changed are sent again, and one that is gone is named", () => {
  const conversation = new Conversation(openTranscript(scratchFolder()), frame);
  conversation.begin("Work.", { Objective: "Add", Todos: "a", Lessons: "b" });
  conversation.hear(replyTo(conversation, "", [read("1"), read("2")]));
  conversation.answer(read("1"), "one", { Objective: "Add", Todos: "c" });
  conversation.answer(read("2"), "two", { Objective: "Add", Todos: "c" });
  expect(
    conversation
      .prompt()
      .messages.slice(-2)
      .map(({ text }) => text),
  ).toEqual(["one\n\n<run>\n## Todos\nc\n## Lessons\nNone.\n</run>", "two"]);
});

test("a server that needs the field of reasoning still gets it after a break, without the reasoning", () => {
  const folder = scratchFolder();
  const first = new Conversation(openTranscript(folder), frame);
  first.begin("Work.", {});
  const message = { openaiCompatible: { reasoning_content: "Hmm" } };
  const replay = { author: "p/m", reasoning: [], calls: [], message };
  first.hear({ ...replyTo(first, "", [read("1")]), replay });
  first.answer(read("1"), "one", {});
  const second = new Conversation(openTranscript(folder), { ...frame, system: "Be long." });
  second.begin(null, {});
  const replies = second.prompt().messages.filter(({ role }) => role === "assistant");
  const blank = { replay: { message: { openaiCompatible: { reasoning_content: " " } } } };
  expect(replies).toMatchObject([blank, blank]);
});
