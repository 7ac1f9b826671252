// The toolkit is archived upstream. Only this file imports it, so replacing it is a change to one file.
import { provideVSCodeDesignSystem, vsCodeButton } from "@vscode/webview-ui-toolkit";
import { type ComponentChildren, h } from "preact";

provideVSCodeDesignSystem().register(vsCodeButton());

// The second click of a double click presses nothing: by then, another button may be under the pointer.
addEventListener(
  "click",
  (event) => {
    const button = event.target instanceof Element && event.target.closest("button, vscode-button");
    if (event.detail > 1 && button && !button.hasAttribute("data-repeats")) event.stopPropagation();
  },
  { capture: true },
);

interface ButtonProps {
  primary?: boolean;
  disabled?: boolean;
  onClick(): void;
  children: ComponentChildren;
}

export function Button({ primary, disabled = false, onClick, children }: ButtonProps) {
  return h(
    "vscode-button",
    { appearance: primary ? "primary" : "secondary", disabled, onClick: disabled ? undefined : onClick },
    children,
  );
}
