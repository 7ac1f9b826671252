/** Authors who serve their own models under another slug. */
const authorsProviders = new Map([
  ["google", "google-ai-studio"],
  ["mistralai", "mistral"],
  ["qwen", "alibaba"],
  ["x-ai", "xai"],
]);

/** On OpenRouter, `AUTHOR/MODEL@PROVIDER` is served by that provider alone, and `AUTHOR/MODEL` by its author alone. */
export function pin(chosenName: string) {
  const [name = "", chosen] = chosenName.split("@");
  const [author = ""] = name.split("/");
  const pinned = [chosen || (authorsProviders.get(author) ?? author)];
  const routing = { order: pinned, only: pinned, allow_fallbacks: false, data_collection: "deny" };
  return { name, author, routing };
}
