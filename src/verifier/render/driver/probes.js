// Evaluated in an isolated world of the page. A fault is a `kind`, which stays while the numbers move, and a `text`.
(() => {
  const slackPx = 1;
  const leastOpacity = 0.05;
  const wcagTags = ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa"];
  const samplePoints = [
    [0.5, 0.5],
    [0.25, 0.25],
    [0.75, 0.25],
    [0.25, 0.75],
    [0.75, 0.75],
  ];
  const root = document.documentElement;

  const px = (length) => `${Math.round(length)} px`;
  const squeeze = (text) => text.replace(/\s+/g, " ").trim();
  const quote = (text, limit) => JSON.stringify(text.length > limit ? `${text.slice(0, limit)}…` : text);
  const textOf = (element) =>
    // biome-ignore lint/performance/useDomNodeTextContent: only text that is drawn counts.
    squeeze(element.matches("input, textarea") ? element.value : (element.innerText ?? element.textContent));
  const ancestorsOf = ({ parentElement }) =>
    parentElement ? [parentElement, ...ancestorsOf(parentElement)] : [];
  const innerAncestorsOf = (element) =>
    ancestorsOf(element).filter((each) => each !== root && each !== screenStyler());

  function describe(element) {
    const marks = element.id
      ? [`#${element.id}`]
      : [...element.classList].slice(0, 3).map((name) => `.${name}`);
    const text = element.childElementCount === 0 ? textOf(element) : "";
    return `${element.localName}${marks.join("").slice(0, 80)}${text ? ` (${quote(text, 30)})` : ""}`;
  }

  /** The element whose `overflow` applies to the screen. */
  function screenStyler() {
    return getComputedStyle(root).overflow === "visible" ? (document.body ?? root) : root;
  }

  function screenScrolls(axis) {
    return !/hidden|clip/.test(getComputedStyle(screenStyler())[axis]);
  }

  function whyInvisible(element) {
    for (const each of [element, ...ancestorsOf(element)]) {
      const { display, opacity } = getComputedStyle(each);
      const rule =
        display === "none" ? "display: none" : Number(opacity) < leastOpacity && `opacity: ${opacity}`;
      if (rule) return `${each === element ? "it" : describe(each)} has ${rule}`;
    }
    const { visibility } = getComputedStyle(element);
    if (visibility !== "visible") return `it has visibility: ${visibility}`;
    const { width, height } = element.getBoundingClientRect();
    if (width <= slackPx || height <= slackPx) return `it is ${Math.round(width)}x${px(height)}`;
    return element.checkVisibility() ? null : "it is inside something that is closed";
  }

  /** Scrolls as a reader would: up and down, and only what can be scrolled. Returns the way back. */
  function scrollTo(element) {
    const scrollers = innerAncestorsOf(element).filter(
      (each) => /auto|scroll/.test(getComputedStyle(each).overflowY) && each.scrollHeight > each.clientHeight,
    );
    const screen = document.scrollingElement ?? root;
    const moved = [...scrollers, ...(screenScrolls("overflowY") ? [screen] : [])];
    const before = moved.map(({ scrollTop }) => scrollTop);
    for (const each of moved) {
      const { top, height } = element.getBoundingClientRect();
      const frame = each === screen ? { top: 0, height: innerHeight } : each.getBoundingClientRect();
      each.scrollBy({ top: top + height / 2 - frame.top - frame.height / 2, behavior: "instant" });
    }
    return {
      roomPx: Math.min(innerHeight, ...scrollers.map(({ clientHeight }) => clientHeight)),
      undo() {
        for (const [index, each] of moved.entries())
          each.scrollTo({ top: before[index], behavior: "instant" });
      },
    };
  }

  function shownPartOf(element) {
    return new Promise((resolve) => {
      const observer = new IntersectionObserver(([{ intersectionRect }]) => {
        observer.disconnect();
        resolve(intersectionRect);
      });
      observer.observe(element);
    });
  }

  function offScreen(box, fits) {
    const beyond = { right: box.right - innerWidth, left: -box.left };
    if (fits || box.top >= innerHeight || box.bottom <= 0)
      Object.assign(beyond, { bottom: box.bottom - innerHeight, top: -box.top });
    const [edge, by] = Object.entries(beyond).find(([, length]) => length > slackPx) ?? [];
    if (!edge) return null;
    return /right|left/.test(edge)
      ? `reaches ${px(by)} past the ${edge} edge of the screen: it spans x = ${Math.round(box.left)} to ${Math.round(box.right)}, and the screen is ${px(innerWidth)} wide`
      : `reaches ${px(by)} past the ${edge} edge of the screen, and scrolling does not bring it in`;
  }

  function cutOff(element, box, shown, fits) {
    const lostWidth = box.width - shown.width;
    const lostHeight = fits || shown.height === 0 ? box.height - shown.height : 0;
    if (Math.max(lostWidth, lostHeight) <= slackPx) return null;
    const cutter = innerAncestorsOf(element).find((each) => getComputedStyle(each).overflow !== "visible");
    const lost = lostWidth > slackPx ? `${px(lostWidth)} of its width` : `${px(lostHeight)} of its height`;
    return `has ${lost} cut off${cutter ? ` by the overflow of ${describe(cutter)}` : ""}`;
  }

  function isOpaque(element) {
    const { backgroundColor, opacity } = getComputedStyle(element);
    const alpha = /(?:^rgba\(.*,|\/) ([\d.]+)\)$/.exec(backgroundColor)?.[1] ?? 1;
    const paints = element.matches("img, video") || Number(alpha) * Number(opacity) > 0.5;
    return paints && !whyInvisible(element);
  }

  /** A cover takes the element's clicks, or lets them through and hides it. */
  function covered(element, shown) {
    // An inline element that wraps does not fill its box.
    const lines = element.getClientRects();
    const { left, top, width, height } = lines.length > 1 ? lines[0] : shown;
    const points = samplePoints.map(([x, y]) => [left + x * width, top + y * height]);
    const clickable = new Set(points.flatMap((point) => document.elementsFromPoint(...point)));
    const sheet = new CSSStyleSheet();
    sheet.replaceSync("* { pointer-events: auto !important }");
    document.adoptedStyleSheets.push(sheet);
    const stacks = points.map((point) => document.elementsFromPoint(...point));
    document.adoptedStyleSheets.pop();

    const isOwn = (each) => element.contains(each) || [...(element.labels ?? [])].includes(each);
    const above = stacks
      .filter((stack) => stack.some(isOwn))
      .map((stack) => stack.slice(0, stack.findIndex(isOwn)));
    if (above.length === 0) return "is clipped away: no point of it is drawn";
    const cover = above.flat().find((each) => clickable.has(each) || isOpaque(each));
    if (!cover) return null;
    const { position, zIndex } = getComputedStyle(cover);
    const over = cover.getBoundingClientRect();
    const across = Math.min(over.right, shown.right) - Math.max(over.left, shown.left);
    const down = Math.min(over.bottom, shown.bottom) - Math.max(over.top, shown.top);
    const extent = across > 0 && down > 0 ? `, over ${Math.round(across)}x${px(down)} of it` : "";
    return `is covered by ${describe(cover)} (position: ${position}, z-index: ${zIndex})${extent}`;
  }

  async function faultsOfVisible(element, minSize) {
    const { roomPx, undo } = scrollTo(element);
    const shown = await shownPartOf(element);
    const box = element.getBoundingClientRect();
    const fits = box.height <= roomPx;
    const place = offScreen(box, fits) ?? cutOff(element, box, shown, fits);
    const isSmall =
      minSize && (Math.round(box.width) < minSize.width || Math.round(box.height) < minSize.height);
    const faults = {
      place,
      cover: !place && covered(element, shown),
      size:
        isSmall &&
        `is ${Math.round(box.width)}x${px(box.height)}, less than ${minSize.width}x${minSize.height}`,
    };
    undo();
    return Object.entries(faults).flatMap(([kind, text]) =>
      text ? { kind, text: `${describe(element)} ${text}.` } : [],
    );
  }

  /** The outermost parts that are laid out and cannot be seen: faded out, or folded to nothing. */
  function unseenIn(parent) {
    return [...parent.children].flatMap((child) => {
      if (!child.checkVisibility()) return unseenIn(child);
      const { opacity, overflow } = getComputedStyle(child);
      const { width, height } = child.getBoundingClientRect();
      const isFolded = Math.min(width, height) <= slackPx && overflow !== "visible";
      return isFolded || Number(opacity) < leastOpacity ? child : unseenIn(child);
    });
  }

  function legibleTextOf(element) {
    return squeeze(unseenIn(element).reduce((text, part) => text.replace(textOf(part), ""), textOf(element)));
  }

  /** `text-transform` may draw it in another case. */
  function shows(element, text) {
    const drawn = legibleTextOf(element);
    const isRecased =
      squeeze(element.textContent).includes(text) && drawn.toUpperCase().includes(text.toUpperCase());
    return drawn.includes(text) || isRecased;
  }

  /** Of several matches, the first visible one with the text is measured. */
  async function faultsOf({ selector, text, minSize }) {
    const fault = (kind, said) => [{ kind, text: said }];
    let matches;
    try {
      matches = [...document.querySelectorAll(selector)];
    } catch {
      return fault(
        "absent",
        `${selector} is not a valid CSS selector. The fault is in the check, not in the page.`,
      );
    }
    if (matches.length === 0) return fault("absent", `Nothing matches ${selector}.`);
    const visible = matches.filter((each) => !whyInvisible(each));
    if (visible.length === 0)
      return fault("hidden", `${describe(matches[0])} is not visible: ${whyInvisible(matches[0])}.`);
    const element = visible.find((each) => text === null || shows(each, squeeze(text)));
    if (element) return faultsOfVisible(element, minSize);
    const found = visible.slice(0, 3).map((each) => quote(legibleTextOf(each), 100));
    return fault("text", `No visible ${selector} contains ${quote(text, 100)}. Found: ${found.join(", ")}.`);
  }

  async function elements(required) {
    for (const animation of document.getAnimations()) {
      if (animation.playbackRate !== 0 && Number.isFinite(animation.effect?.getComputedTiming().endTime))
        animation.finish();
    }
    const faults = [];
    for (const each of required) faults.push(await faultsOf(each));
    return faults;
  }

  function overflow() {
    const { scrollWidth, clientWidth } = document.scrollingElement ?? root;
    if (scrollWidth - clientWidth <= slackPx || !screenScrolls("overflowX")) return [];
    const pastEdge = (element) => {
      const { left, right, width } = element.getBoundingClientRect();
      // Text can spill out of a box that fits.
      const isLeaf = element.childElementCount === 0 && getComputedStyle(element).overflowX === "visible";
      const end = isLeaf ? Math.max(right, left + element.scrollWidth) : right;
      return width === 0
        ? 0
        : Math.max(end - clientWidth, getComputedStyle(root).direction === "rtl" ? -left : 0);
    };
    const culpritsIn = (parent) =>
      [...parent.children].flatMap((child) => {
        if (pastEdge(child) > slackPx) return child;
        return child !== screenStyler() && getComputedStyle(child).overflowX !== "visible"
          ? []
          : culpritsIn(child);
      });
    const culprits = culpritsIn(root)
      .sort((a, b) => pastEdge(b) - pastEdge(a))
      .slice(0, 3)
      .map((each) => `${describe(each)} reaches ${px(pastEdge(each))} past the edge.`);
    const wide = `The page is ${px(scrollWidth)} wide, ${px(scrollWidth - clientWidth)} more than the screen.`;
    return [{ kind: "overflow", text: [wide, ...culprits].join("\n") }];
  }

  async function violations() {
    const options = { runOnly: wcagTags, resultTypes: ["violations"], iframes: false, preload: false };
    return (await axe.run(document, options)).violations.map(({ id, help, nodes }) => ({
      rule: id,
      help,
      nodes: nodes.slice(0, 500).map(({ target, any, all, none }) => ({
        selector: target.flat().join(" ").slice(0, 200),
        // Several of `any` are so many ways to mend it, which `help` sums up.
        detail: [...all, ...none, ...(any.length === 1 ? any : [])][0]?.message.slice(0, 300) ?? "",
      })),
    }));
  }

  globalThis.probes = { elements, overflow, violations };
})();
