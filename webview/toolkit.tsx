// The toolkit is archived upstream. Only this file imports it, so replacing it is a change to one file.
import { provideVSCodeDesignSystem, vsCodeButton } from "@vscode/webview-ui-toolkit";
import { type ComponentChildren, h } from "preact";

provideVSCodeDesignSystem().register(vsCodeButton());

interface ButtonProps {
  primary?: boolean;
  onClick(): void;
  children: ComponentChildren;
}

export function Button({ primary, onClick, children }: ButtonProps) {
  return h("vscode-button", { appearance: primary ? "primary" : "secondary", onClick }, children);
}
