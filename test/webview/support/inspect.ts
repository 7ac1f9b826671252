// These run in the page, so each stands alone.

/** The text that sticks out sideways from any box around it, or that a box hides with no way to scroll to it. */
export function clippedIn(): string[] {
  const found = new Set<string>();
  const texts = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
  const range = document.createRange();
  const around = (node: Element | Text): Element | null =>
    node.assignedSlot ?? node.parentElement ?? (node.parentNode as ShadowRoot).host ?? null;
  while (texts.nextNode()) {
    const text = texts.currentNode as Text;
    if (!text.data.trim() || !text.parentElement?.checkVisibility()) continue;
    if (text.parentElement.matches(".one-line") && text.parentElement.title === text.data) continue;
    // Spaces at the end of a line may hang over the edge.
    const words = [...text.data.matchAll(/\S+/g)].map(({ 0: word, index }) => {
      range.setStart(text, index);
      range.setEnd(text, index + word.length);
      return range.getBoundingClientRect();
    });
    let scrolls = false;
    for (let box = around(text); box; box = around(box)) {
      const { display, overflowY } = getComputedStyle(box);
      if (display === "inline" || display === "contents") continue;
      const edge = box.getBoundingClientRect();
      if (words.some(({ left, right }) => left < edge.left - 1 || right > edge.right + 1))
        found.add(text.data);
      scrolls ||= overflowY === "auto";
      const hides = !scrolls && overflowY !== "visible";
      if (hides && words.some(({ bottom }) => bottom > edge.bottom + 1)) found.add(text.data);
    }
  }
  const { scrollWidth, clientWidth } = document.documentElement;
  return [...found, ...(scrollWidth > clientWidth ? ["The page scrolls sideways."] : [])];
}

/** Starts to watch the focus. After `stops` presses of Tab, `end` names the controls that it did not show on. */
export function unreachedIn() {
  const selector = "button, vscode-button, summary, input, textarea, [tabindex='0']";
  const controls = [...document.querySelectorAll<HTMLElement>(selector)].filter(
    (control) => control.checkVisibility() && !control.matches("[disabled]"),
  );
  const left = new Set(controls);
  const look = () => {
    const control = document.activeElement as HTMLElement;
    const marked = control.shadowRoot?.activeElement ?? control;
    const { x, y, width, height } = control.getClientRects()[0] ?? new DOMRect();
    const isInView = control.contains(document.elementFromPoint(x + width / 2, y + height / 2));
    if (isInView && getComputedStyle(marked).outlineStyle !== "none") left.delete(control);
  };
  addEventListener("keyup", look);
  const end = () => {
    removeEventListener("keyup", look);
    return [...left].map((control) => control.ariaLabel ?? control.textContent);
  };
  // One more for the step out of the page, when the walk starts in its middle.
  return { stops: controls.length + 1, end };
}
