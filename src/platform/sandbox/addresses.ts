/** `host:port`, with the host as a URL spells it: lower case, and an IPv6 one in brackets. */
export type Address = string;

/** What a URL, a `host:port` or a bare host stands for. The last means the two web ports. */
export function addressesOf(written: string): Address[] {
  const text = written.trim().replace(/^\w+\+(?=https?:)/, "");
  const [, scheme, rest = text] = /^(\w+):\/\/(.*)$/.exec(text) ?? [];
  // A scheme without a default port, so that a written 80 or 443 is kept.
  if (!URL.canParse(`tcp://${rest}`) || !URL.canParse(`http://${rest}`)) return [];
  const { port } = new URL(`tcp://${rest}`);
  const { hostname } = new URL(`http://${rest}`);
  const webPorts = { http: [80], https: [443] }[scheme?.toLowerCase() ?? ""] ?? [443, 80];
  return (port ? [port] : webPorts).map((each) => `${hostname}:${each}`);
}

export function splitAddress(address: Address): { host: string; port: number } {
  const colon = address.lastIndexOf(":");
  return { host: address.slice(0, colon).replace(/^\[|\]$/g, ""), port: Number(address.slice(colon + 1)) };
}

export function isLoopback(address: Address): boolean {
  return /^(localhost|127(\.\d+){3}|\[::1\]):/.test(address);
}
