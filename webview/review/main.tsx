import { render } from "preact";
import type { ReviewSnapshot } from "../../src/protocol/webview.ts";
import { connect } from "../host.ts";
import { draft } from "./draft.ts";
import { Review } from "./review.tsx";
import "./review.css";

const root = document.body.appendChild(document.createElement("main"));
connect<ReviewSnapshot>((snapshot) => {
  // After a reload, this is how the host knows which plan the page was for.
  if (!draft.read()) draft.write({ document: snapshot.document, feedback: null });
  render(<Review {...snapshot} />, root);
});
