import { render } from "preact";
import type { Snapshot } from "../../src/protocol/webview.ts";
import { connect } from "../host.ts";
import { Sidebar } from "./sidebar.tsx";
import "./sidebar.css";

const root = document.body.appendChild(document.createElement("main"));
connect<Snapshot>((snapshot) => render(<Sidebar snapshot={snapshot} />, root));
