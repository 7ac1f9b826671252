/** The code's own terms, except as names. What a user reads says "you", "the agent" and "failed before, passes now". */
export const jargon =
  /\b(?:Owner|Executor|Witness(?:es)?)s?\b|(?<![\w`"./-])(?:witness(?:es)?|[Gg]uarded (?:change|file)s?)(?![\w`/-])/;
