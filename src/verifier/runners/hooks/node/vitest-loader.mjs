// Hands the class `Vitest` to vitest.cjs, from whichever chunk of the package declares it.
export async function load(url, context, nextLoad) {
  const loaded = await nextLoad(url, context);
  if (!url.includes("/vitest/dist/") || loaded.format !== "module") return loaded;
  const source = Buffer.from(loaded.source).toString();
  if (!/^(class Vitest|var Vitest = class) \{/m.test(source)) return loaded;
  return { ...loaded, source: `${source}\nglobalThis[Symbol.for("assay.vitest")]?.(Vitest);` };
}
