const { spawn } = require("node:child_process");
const { setMaxListeners } = require("node:events");
const { get } = require("node:http");
const { connect } = require("node:net");
const { setTimeout: delay } = require("node:timers/promises");

const pollMs = 100;
const releaseMs = 2000;

/** A browser tries both of localhost's addresses, whatever the system's resolver says. */
function addressesOf(url) {
  const { hostname, port } = new URL(url);
  const hosts = hostname === "localhost" ? ["127.0.0.1", "::1"] : [hostname.replace(/[[\]]/g, "")];
  return hosts.map((host) => ({ host, port: Number(port || 80) }));
}

async function atAnyAddress(url, probe) {
  return (await Promise.all(addressesOf(url).map(probe))).includes(true);
}

function listens(address) {
  return new Promise((resolve) => {
    const socket = connect(address, () => {
      socket.destroy();
      resolve(true);
    }).on("error", () => resolve(false));
  });
}

/** The app of the run before may take a moment to let go of the port. */
async function isTaken(url) {
  const deadline = Date.now() + releaseMs;
  while (await atAnyAddress(url, listens)) {
    if (Date.now() > deadline) return true;
    await delay(pollMs);
  }
  return false;
}

/** 502 and 503 are what a server says while the one behind it starts. */
function answers(url, signal) {
  const { host, pathname, search } = new URL(url);
  const request = { path: pathname + search, headers: { host, accept: "text/html" }, agent: false, signal };
  return atAnyAddress(
    url,
    (address) =>
      new Promise((resolve) => {
        get({ ...request, ...address }, (response) => {
          response.destroy();
          resolve(![502, 503].includes(response.statusCode));
        }).on("error", () => resolve(false));
      }),
  );
}

/** Resolves when the app answers, or cannot. From then on `problem` says why it is not running, if it is not. */
async function startApp({ start, shell, cwd, url, startTimeoutMs }) {
  const stop = new AbortController();
  setMaxListeners(0, stop.signal);
  let problem = null;
  const fail = (message, exitCode = null) => {
    problem ??= { message, exitCode };
    stop.abort();
  };
  spawn(start, { shell, cwd, stdio: ["ignore", 2, 2] })
    .on("error", (error) => fail(`The command could not start in ${cwd}: ${error.code}.`))
    .on("exit", (code, signal) => {
      const ended = signal ? `was ended by ${signal}` : `exited with ${code}`;
      fail(`The command ${ended}. It must keep running, and serve ${url}.`, code);
    });
  const late = `Nothing answered at ${url} within ${startTimeoutMs / 1000} s. The app must listen at that very address.`;
  const timer = setTimeout(fail, Math.min(startTimeoutMs, 2 ** 31 - 1), late);
  while (!problem && !(await answers(url, stop.signal))) await delay(pollMs);
  clearTimeout(timer);
  return { problem: () => problem };
}

module.exports = { isTaken, startApp };
