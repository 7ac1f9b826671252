export function canAsk(): boolean {
  return process.stdin.isTTY === true && process.stderr.isTTY === true;
}

/** Asks at the terminal. Anything but a yes is a no. */
export async function confirms(question: string, signal?: AbortSignal): Promise<boolean> {
  const { createInterface } = await import("node:readline");
  process.stderr.write(`${question} [y/N] `);
  const answers = createInterface({ input: process.stdin, signal });
  const { value = "" } = await answers[Symbol.asyncIterator]().next();
  answers.close();
  return /^y(es)?$/i.test(value.trim());
}
