const zeroWidthSpace = "\u200b";

/** Notifications and input prompts turn `[label](command:…)` into a link. */
export function withoutLinks(text: string): string {
  return text.replaceAll("](", `]${zeroWidthSpace}(`);
}

/** The status bar and quick picks turn `$(name)` into an icon, which would hide part of a shell command. */
export function withoutIcons(text: string): string {
  return text.replaceAll("$(", `$${zeroWidthSpace}(`);
}

/** An input box draws both links and icons in its prompt and in its complaint. */
export function forInputBox(text: string): string {
  return withoutIcons(withoutLinks(text));
}

/** For a `MarkdownString`, whose own `appendText` leaves addresses and `<command:…>` to become links. */
export function withoutMarkdown(text: string): string {
  return text
    .replace(/\s+/g, " ")
    .trim()
    .replace(/[!-/:-@[-`{-~]/g, "\\$&");
}
