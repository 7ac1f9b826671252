/** The code's own terms. What a user reads says "you", "the agent" and "failed before, passes now". */
export const jargon =
  /\b(?:Owner|Executor)s?\b|(?<![\w`"./-])(?:[Ww]itness(?:es)?|[Gg]uarded (?:change|file)s?)(?![\w`/-])|"Witness/;
