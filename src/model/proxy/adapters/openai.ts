import type { Adapter } from "../adapter.ts";

/** What chat completions and Responses have in common. */
export const openAiConventions: Pick<Adapter, "modelList" | "headers" | "errorBody"> = {
  // Codex reads `models`, and falls back on its own catalogue when that is empty.
  modelList: (id) => ({
    object: "list",
    data: [{ id, object: "model", created: 0, owned_by: "assay" }],
    models: [],
  }),
  headers: (key): Record<string, string> => (key ? { authorization: `Bearer ${key}` } : {}),
  errorBody: (status, message) => ({
    error: {
      message,
      type: status < 500 ? "invalid_request_error" : "server_error",
      param: null,
      code: null,
    },
  }),
};
