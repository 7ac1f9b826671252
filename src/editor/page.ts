import * as vscode from "vscode";

/** Loads the bundle of `webview/<name>`. The page can load nothing else, and reach no network. */
export function showPage(
  webview: vscode.Webview,
  extensionUri: vscode.Uri,
  name: "sidebar" | "review" | "screenshots",
): void {
  const folder = vscode.Uri.joinPath(extensionUri, "dist", "webview");
  const address = (file: string) => webview.asWebviewUri(vscode.Uri.joinPath(folder, file));
  const nonce = crypto.randomUUID();
  const policy = [
    "default-src 'none'",
    `script-src 'nonce-${nonce}'`,
    `style-src ${webview.cspSource}`,
    "font-src data:",
    ...(name === "screenshots" ? ["img-src data:"] : []),
    "base-uri 'none'",
    "form-action 'none'",
  ];
  webview.options = { enableScripts: true, enableForms: false, localResourceRoots: [folder] };
  webview.html = `<!doctype html>
<html lang="en">
  <head>
    <meta charset="utf-8">
    <meta http-equiv="Content-Security-Policy" content="${policy.join("; ")}">
    <meta name="viewport" content="width=device-width, initial-scale=1">
    <title>Assay</title>
    <link rel="stylesheet" href="${address(`${name}.css`)}">
  </head>
  <body><script nonce="${nonce}" src="${address(`${name}.js`)}"></script></body>
</html>`;
}
