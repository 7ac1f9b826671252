export type PageName = "sidebar" | "review" | "screenshots";

/** Loads the bundle of `webview/<name>` from `source`. The page can load nothing else, and reach no network. */
export function pageHtml(name: PageName, source: string, addressOf: (file: string) => string): string {
  const nonce = crypto.randomUUID();
  const policy = [
    "default-src 'none'",
    `script-src 'nonce-${nonce}'`,
    `style-src ${source}`,
    "font-src data:",
    ...(name === "screenshots" ? ["img-src data:"] : []),
    "base-uri 'none'",
    "form-action 'none'",
  ];
  return `<!doctype html>
<html lang="en">
  <head>
    <meta charset="utf-8">
    <meta http-equiv="Content-Security-Policy" content="${policy.join("; ")}">
    <meta name="viewport" content="width=device-width, initial-scale=1">
    <title>Assay</title>
    <link rel="stylesheet" href="${addressOf(`${name}.css`)}">
  </head>
  <body><script nonce="${nonce}" src="${addressOf(`${name}.js`)}"></script></body>
</html>`;
}
