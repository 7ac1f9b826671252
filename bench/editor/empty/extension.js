import "vscode";

export function activate() {}
