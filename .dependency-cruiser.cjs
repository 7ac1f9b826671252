const foundations = ["contract", "objective", "verifier", "executor", "agent", "model", "platform"];

/** What each folder of `src` may import, besides itself and `protocol`. */
const mayImport = {
  protocol: [],
  platform: [],
  contract: ["platform"],
  model: ["platform"],
  agent: ["model", "platform"],
  executor: ["agent", "model", "platform"],
  verifier: ["contract", "agent", "model", "platform"],
  publishing: ["verifier", "contract", "model", "platform"],
  objective: [...foundations, "publishing"],
  planning: foundations,
  maintenance: foundations,
  integrations: foundations,
  milestone: [...foundations, "planning", "maintenance", "publishing"],
  cli: ["assay.ts"],
  editor: ["assay.ts"],
};

module.exports = {
  forbidden: [
    ...Object.entries(mayImport).map(([folder, allowed]) => ({
      name: `${folder}-keeps-its-direction`,
      severity: "error",
      from: { path: `^src/${folder}/` },
      to: { path: "^(src|webview)/", pathNot: `^src/(${[folder, "protocol", ...allowed].join("|")})(/|$)` },
    })),
    {
      name: "a-milestone-sees-only-attempts",
      comment:
        "It reaches its runs through attempts.ts. The others hold what a host gives to any work, and how any change is shipped.",
      severity: "error",
      from: { path: "^src/milestone/" },
      to: {
        path: "^src/objective/",
        pathNot: "^src/objective/(attempts|host|options|shells|ship/change|usage)\\.ts$",
      },
    },
    {
      name: "the-machine-performs-no-effects",
      severity: "error",
      from: { path: "^src/objective/machine/" },
      to: {
        pathNot:
          "^src/(objective/machine|protocol|contract|executor|model|verifier)/|^src/platform/(text|digest)\\.ts$|/zod/|^zod$",
      },
    },
    {
      name: "applying-knows-no-run",
      severity: "error",
      from: { path: "^src/objective/apply/" },
      to: { path: "^src/objective/", pathNot: "^src/objective/apply/" },
    },
    {
      name: "webview-sees-only-the-protocol",
      severity: "error",
      from: { path: "^webview/" },
      to: { path: "^src/", pathNot: "^src/protocol/" },
    },
    {
      name: "only-the-editor-imports-vscode",
      severity: "error",
      from: { pathNot: "^src/editor/" },
      to: { path: "^vscode$|@types/vscode/" },
    },
    { name: "no-cycles", severity: "error", from: {}, to: { circular: true } },
  ],
  options: { parser: "swc", doNotFollow: { path: "node_modules" } },
};
