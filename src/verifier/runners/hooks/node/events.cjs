// Writes the events that reports/events.ts reads. It holds on to what it uses, since tests mock things.
const { randomUUID } = require("node:crypto");
const { openSync, writeSync } = require("node:fs");
const { delimiter, join } = require("node:path");

const { env } = process;
const { stringify } = JSON;
const { now } = Date;
const { ASSAY_EVENTS: folder, ASSAY_HOOKS: hooks, ASSAY_NODE_OPTION: option } = env;
const messageLimit = 2000;

/** Starts this process's report. What it spawns from now on belongs to a test, and reports nothing. */
exports.startReport = (runner, isolated = false) => {
  disarmChildren();
  const descriptor = openSync(join(folder, `${now()}-${randomUUID()}.jsonl`), "wx");
  const write = (event) => writeSync(descriptor, `${stringify(event)}\n`);
  write({ event: "start", runner, isolated });
  return {
    loading: (file) => write({ event: "loading", file }),
    test: ({ error, ...test }) => write({ event: "test", ...test, message: messageOf(error) }),
    disarmed: (what) => write({ event: "disarmed", what }),
    end: () => write({ event: "end" }),
  };
};

exports.disarmChildren = disarmChildren;

function disarmChildren() {
  delete env.ASSAY_EVENTS;
  const options = env.NODE_OPTIONS?.replace(option, "").trim();
  if (options) env.NODE_OPTIONS = options;
  else delete env.NODE_OPTIONS;
  env.PATH &&= env.PATH.split(delimiter)
    .filter((entry) => !entry.startsWith(hooks))
    .join(delimiter);
}

function messageOf(error) {
  const message = error?.message ?? error;
  return typeof message === "string" ? message.slice(0, messageLimit) : undefined;
}
