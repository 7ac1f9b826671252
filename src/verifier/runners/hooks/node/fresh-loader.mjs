// Node never forgets an ES module, so each turn of a sweep gives the project's own modules new addresses.
let project;

export function initialize(data) {
  project = data;
}

export async function resolve(specifier, context, next) {
  const found = await next(specifier, context);
  if (!found.url.startsWith(project.url) || found.url.includes("/node_modules/", project.url.length - 1))
    return found;
  const url = new URL(found.url);
  url.searchParams.set("assay", Atomics.load(project.turn, 0));
  return { ...found, url: url.href };
}
