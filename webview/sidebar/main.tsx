import { render } from "preact";
import type { SidebarSnapshot } from "../../src/protocol/webview.ts";
import { connect, send } from "../host.ts";
import { Sidebar } from "./sidebar.tsx";
import "./sidebar.css";

const root = document.body.appendChild(document.createElement("main"));
let wasTyping = false;

function tellOfTyping(): void {
  const field = document.querySelector<HTMLInputElement>("input:focus, textarea:focus");
  const isTyping = document.hasFocus() && Boolean(field?.value);
  if (isTyping !== wasTyping) send({ type: "typing", isTyping });
  wasTyping = isTyping;
}

for (const type of ["input", "keyup", "focus", "blur"])
  addEventListener(type, tellOfTyping, { capture: true });

connect<SidebarSnapshot>((snapshot) => {
  render(<Sidebar {...snapshot} />, root);
  tellOfTyping();
});
