import { expect, test } from "vitest";
import {
  commitMessage,
  subjectRequest,
  subjectsWanted,
} from "../../../src/objective/machine/commit-message.ts";
import { messageFrom } from "../../../src/protocol/comments.ts";
import { testContract } from "../../support/contract.ts";
import { story } from "../story.ts";

const report =
  'parseQuery("=foo") returns { foo: "" } although a pair without a name should be dropped altogether';
const idle = { worked: false };
const accepted = (objective: string, fields = {}) =>
  story({}, { contract: testContract({ objective }), ...fields })
    .reply()
    .checks("pass")
    .evaluator("met");
const subject = ({ run }, since = "base") => commitMessage(run, since).split("\n")[0];
const followUp = (it, text: string) =>
  it.command("say", { text }).resume().reply().checks("pass").evaluator("met");

test("an objective of one short line is the whole message, and no other is asked for", () => {
  const it = accepted('Drop nameless pairs such as "=foo" from what parseQuery returns.');
  expect(subjectsWanted(it.run)).toEqual([]);
  expect(commitMessage(it.reply("Done.", idle).run, "base")).toBe(
    'Drop nameless pairs such as "=foo" from what parseQuery returns\n',
  );
});

test("the Owner's message beats any other", () => {
  const { run } = accepted(report).reply("Done.\n<commit-subject>Theirs</commit-subject>", idle);
  expect(commitMessage(run, "base", " Mine\n\nBecause. ")).toBe("Mine\n\nBecause.\n");
});

test.each([
  "It drops them.\n\n<commit-subject>fix: drop nameless pairs</commit-subject>",
  "<commit-subject>fix: drop nameless pairs</commit-subject>\nIt drops them.",
  "It drops them. `<commit-subject>fix: drop nameless pairs</commit-subject>`",
  'It drops them.\r\n<Commit-Subject>\r\n"fix: drop nameless pairs"\r\n</Commit-Subject>\r\n',
  "It drops them.\n<commit-subject>fix: drop nameless pairs.",
  "It drops them.\n\n**Proposed commit subject:**\n```xml\n<commit-subject>fix: drop nameless pairs</commit-subject>\n```",
  "It drops them.\n<commit-subject>\u001b[31mfix: drop\tnameless pairs</commit-subject>",
])("the proposal in %j is the subject, and no part of the answer", (reply) => {
  const it = accepted(report).reply(reply, idle);
  expect(it.view).toMatchObject({ status: "complete", answer: "It drops them." });
  expect(commitMessage(it.run, "base")).toBe(`fix: drop nameless pairs\n\n${report}\n`);
  expect(JSON.stringify(it.effects)).not.toContain("nameless");
});

test.each([
  ["Drop pairs (#1235)", "Drop pairs"],
  ["Drop pairs, fixes #12", "Drop pairs, fixes #12"],
  ["Drop pairs, fixes #1", "See #12"],
  ["Drop pairs, closes other/project#12", "See #12"],
  ["Drop pairs [skip ci]", "See #12"],
  ["fixup! Drop pairs", "See #12"],
])("the proposal %j neither skips CI nor names an issue that the Owner did not", (proposed, expected) => {
  const it = accepted(`See #12\n${report}`).reply(
    `Done.\n<commit-subject>${proposed}</commit-subject>`,
    idle,
  );
  expect(subject(it)).toBe(expected);
});

test("an answer keeps its own code, and its mention of the tag", () => {
  const answer = "It reads <commit-subject> tags now:\n```sh\nread x\n```";
  const it = accepted(report).reply(`${answer}\n<commit-subject>Read tags</commit-subject>`, idle);
  expect([it.view.answer, subject(it)]).toEqual([answer, "Read tags"]);
});

test.each([
  [report, report],
  [`${report} from the result`, 'parseQuery("=foo") returns { foo: "" }'],
  [
    `Add the three commands add, list and ${"very ".repeat(20)}last`,
    `Add the three commands add, list and${" very".repeat(7)}…`,
  ],
  [
    "Drop the pairs that have no name. They come from old links, which we cannot change",
    "Drop the pairs that have no name",
  ],
  ["## Drop nameless pairs:\n- in queries\n- in forms", "Drop nameless pairs"],
  [`https://example.test/${"issue".repeat(20)}`, "Make the requested change"],
  ["修复解析".repeat(30), `${"修复解析".repeat(17)}修复…`],
])("with no proposal, %j is never cut in a word", (objective, expected) => {
  expect(subject(accepted(objective).reply("Done.", idle))).toBe(expected);
});

test("with no proposal, a plan gives its whole heading, and nothing of where it is kept", () => {
  const title = "Parse ISO week dates in every format that the standard allows";
  const { run } = accepted(`# ${title}\nText`, { planPath: "/home/me/plan.md" }).reply("Done.", idle);
  expect(commitMessage(run, "base")).toBe(`${title}\n\nCarries out plan.md.\n`);
});

test("a question leaves the subject, and a follow-up that changes files gets a new one", () => {
  const it = accepted(report).reply("Done.\n<commit-subject>Drop pairs</commit-subject>", idle);
  it.command("say", { text: "Why?" }).resume().reply("Because.", idle);
  expect(subject(it)).toBe("Drop pairs");

  followUp(it, "Warn instead");
  expect(subject(it)).not.toBe("Drop pairs");
  it.reply("Done.\n<commit-subject>Warn of pairs</commit-subject>", idle);
  expect(commitMessage(it.run, "base")).toBe(`Warn of pairs\n\n${report}\n\nWarn instead\n`);
});

test("after a commit, the next one speaks only of the follow-up, and a pull request of both", () => {
  const it = accepted("Make sum add").reply("Done.", idle);
  const first = it.run.head;
  followUp(it.command("applied", { commit: first, committed: true }), "could you also round it?");
  expect(subjectRequest(it.run, ["feat: a"])).toMatch(/whole change.*also round it\?.*- feat: a$/s);

  const proposals =
    "<commit-subject>Add and round</commit-subject><follow-up-subject>Round</follow-up-subject>";
  it.reply(`Done.\n${proposals}`, idle);
  expect(commitMessage(it.run, first)).toBe("Round\n\ncould you also round it?\n");
  expect(subject(it)).toBe("Add and round");
});

test("comments on lines reach a commit without the code that they quote", () => {
  const it = accepted("Make sum add").reply("Done.", idle);
  const first = it.run.head;
  const comments = [
    { path: "a.js", line: 4, lastLine: 4, quote: ['key = "hunter2";'], texts: ["Read it from outside."] },
    { path: "b`.yml", line: 1, lastLine: 2, quote: ["# fixes #7", "[skip ci]"], texts: ["Why?", "Drop it."] },
  ];
  followUp(it.command("applied", { commit: first, committed: true }), messageFrom(comments));
  it.reply("Done.", idle);

  const body = "`a.js:4`: Read it from outside.\n\n`` b`.yml:1-2 ``: Why?\nDrop it.\n";
  expect(commitMessage(it.run, first)).toBe(`\`a.js:4\`: Read it from outside\n\n${body}`);
  expect(commitMessage(it.run, "base")).toBe(`Make sum add\n\n${body}`);
});
