import { useLayoutEffect, useRef, useState } from "preact/hooks";

/** Screen pixels for each of the picture's. Null fits each picture to its side. */
export type Scale = number | null;

const steps = [0.25, 0.5, 0.75, 1, 1.5, 2, 3, 4, 6, 8];

/** The spot that a zoom holds still: of this picture, under the pointer or else in the middle of its pane. */
export interface Focus {
  image: HTMLImageElement;
  pointer?: { clientX: number; clientY: number };
}

/** One scale for all the pictures, so that before and after stay comparable. */
export function useZoom() {
  const [scale, setScale] = useState<Scale>(null);
  const restore = useRef<() => void>(undefined);
  useLayoutEffect(() => restore.current?.(), [scale]);

  const set = (next: Scale, focus = focusInView()) => {
    restore.current = focus && holdStill(focus);
    setScale(next);
  };
  const step = (direction: "in" | "out", focus = focusInView()) => {
    const now = scale ?? (focus ? focus.image.width / focus.image.naturalWidth : 1);
    const next = direction === "in" ? steps.find((each) => each > now) : steps.findLast((each) => each < now);
    if (next) set(next, focus);
  };
  return { scale, set, step };
}
export type Zoom = ReturnType<typeof useZoom>;

function focusInView(): Focus | undefined {
  const image =
    document.querySelector<HTMLImageElement>(".pane:focus img") ??
    Array.from(document.images).find((each) => each.getBoundingClientRect().bottom > 0);
  return image && { image };
}

/** Returns what to call once the picture has its new size. */
function holdStill({ image, pointer }: Focus): () => void {
  const pane = image.parentElement ?? image;
  const frame = pane.getBoundingClientRect();
  const x = pointer ? pointer.clientX - frame.left : pane.clientWidth / 2;
  const y = pointer ? pointer.clientY - frame.top : pane.clientHeight / 2;
  const before = image.getBoundingClientRect();
  const [across, down] = [(pane.scrollLeft + x) / before.width, (pane.scrollTop + y) / before.height];
  return () => {
    const { width, height } = image.getBoundingClientRect();
    pane.scrollTo(across * width - x, down * height - y);
  };
}
