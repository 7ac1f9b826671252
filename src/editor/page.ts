import * as vscode from "vscode";
import { type PageName, pageHtml } from "./page-html.ts";

export function showPage(webview: vscode.Webview, extensionUri: vscode.Uri, name: PageName): void {
  const folder = vscode.Uri.joinPath(extensionUri, "dist", "webview");
  const addressOf = (file: string) => webview.asWebviewUri(vscode.Uri.joinPath(folder, file)).toString();
  webview.options = { enableScripts: true, enableForms: false, localResourceRoots: [folder] };
  webview.html = pageHtml(name, webview.cspSource, addressOf);
}
