import { render } from "preact";
import { connect } from "../host.ts";
import { Sidebar } from "./sidebar.tsx";
import "./sidebar.css";

const root = document.body.appendChild(document.createElement("main"));
connect((snapshot) => render(<Sidebar snapshot={snapshot} />, root));
