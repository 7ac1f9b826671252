import { render } from "preact";
import type { SidebarSnapshot } from "../../src/protocol/webview.ts";
import { connect } from "../host.ts";
import { Sidebar } from "./sidebar.tsx";
import "./sidebar.css";

const root = document.body.appendChild(document.createElement("main"));
connect<SidebarSnapshot>((snapshot) => render(<Sidebar {...snapshot} />, root));
