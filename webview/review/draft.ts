import type { ReviewDraft } from "../../src/protocol/webview.ts";
import { draftStore } from "../host.ts";

export const draft = draftStore<ReviewDraft>();
