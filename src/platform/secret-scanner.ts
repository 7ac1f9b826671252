export interface Span {
  start: number;
  end: number;
  /** What was found there, such as `github`. */
  kind: string;
}

export async function scanForSecrets(content: string): Promise<Span[]> {
  const [{ lintSource }, { rules }] = await Promise.all([
    import("@secretlint/core"),
    import("@secretlint/secretlint-rule-preset-recommend"),
  ]);
  // A comment in the text must not switch the scanner off.
  const scanners = rules.filter(({ meta }) => !meta.id.endsWith("filter-comments"));
  const { messages } = await lintSource({
    source: { content, filePath: "scanned.txt", ext: ".txt", contentType: "text" },
    options: {
      config: {
        rules: scanners.map((rule) => ({ id: rule.meta.id, rule, options: { enableIDScanRule: true } })),
      },
      noPhysicFilePath: true,
    },
  });
  // The option that finds AWS access keys also finds account numbers, which are no secret.
  const secrets = messages.filter(({ messageId }) => messageId !== "AWSAccountID");
  return secrets.map(({ range: [start, end], ruleId }) => ({
    start,
    end,
    kind: ruleId.replace(/.*rule-/, ""),
  }));
}
