import { render } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import type { Picture, ScreenshotsSnapshot } from "../../src/protocol/webview.ts";
import { connect } from "../host.ts";
import { Action, IconButton } from "../parts.tsx";
import { useZoom, type Zoom } from "./zoom.ts";
import "./screenshots.css";

const absences = {
  not_loaded: "No screenshot was taken of this page.",
  missing: "The screenshot's file is missing. Check again to take a new one.",
};

const clickScale = 2;
/** A pinch comes as many small turns of the wheel. */
const wheelStepPx = 40;

function Screenshots({ check, pairs }: ScreenshotsSnapshot) {
  const zoom = useZoom();
  useLayoutEffect(() => {
    const onKey = ({ key, ctrlKey, metaKey }: KeyboardEvent) => {
      // With these, the editor zooms its whole window.
      if (ctrlKey || metaKey) return;
      if (key === "+" || key === "=") zoom.step("in");
      else if (key === "-") zoom.step("out");
      else if (key === "0") zoom.set(null);
      else if (key === "1") zoom.set(1);
    };
    addEventListener("keydown", onKey);
    return () => removeEventListener("keydown", onKey);
  });
  return (
    <>
      <header>
        <h1>
          Before and after <span class="quiet">· check {check}</span>
        </h1>
        <div class="zoom">
          <IconButton icon="zoom-out" label="Zoom Out (-)" onClick={() => zoom.step("out")} />
          <output aria-label="Zoom">{zoom.scale === null ? "Fitted" : `${zoom.scale * 100}%`}</output>
          <IconButton icon="zoom-in" label="Zoom In (+)" onClick={() => zoom.step("in")} />
          <Action onClick={() => zoom.set(null)}>Fit (0)</Action>
          <Action onClick={() => zoom.set(1)}>Actual Size (1)</Action>
        </div>
      </header>
      {pairs.map(({ page, viewport, before, after }) => (
        <section key={`${page} ${viewport}`}>
          <h2>
            {page} <span class="quiet">at {viewport}</span>
          </h2>
          <div class="pair">
            <Side title="Before" subject={`${page} at ${viewport}`} picture={before} zoom={zoom} />
            <Side title="After" subject={`${page} at ${viewport}`} picture={after} zoom={zoom} />
          </div>
        </section>
      ))}
    </>
  );
}

function Side({
  title,
  subject,
  picture,
  zoom,
}: {
  title: string;
  subject: string;
  picture: Picture;
  zoom: Zoom;
}) {
  return (
    <figure>
      <figcaption class="quiet">{title}</figcaption>
      {"address" in picture ? (
        <Pane address={picture.address} label={`${subject}, ${title.toLowerCase()} the change`} zoom={zoom} />
      ) : (
        <p class="absent quiet">{absences[picture.absent]}</p>
      )}
    </figure>
  );
}

function Pane({
  address,
  label,
  zoom: { scale, set, step },
}: {
  address: string;
  label: string;
  zoom: Zoom;
}) {
  const turnedPx = useRef(0);
  return (
    <div
      class={scale === null ? "pane fitted" : "pane"}
      // biome-ignore lint/a11y/noNoninteractiveTabindex: a scrolling region needs the focus
      tabIndex={0}
      onScroll={({ currentTarget }) => scrollTwin(currentTarget)}
    >
      {/* biome-ignore lint/a11y/useKeyWithClickEvents: the page's own keys zoom */}
      <img
        src={address}
        alt={label}
        style={{ zoom: String(scale ?? 1) }}
        onClick={(pointer) =>
          set(scale === null ? clickScale : null, { image: pointer.currentTarget, pointer })
        }
        onWheel={(pointer) => {
          if (!pointer.ctrlKey && !pointer.metaKey) return;
          pointer.preventDefault();
          turnedPx.current += pointer.deltaY;
          if (Math.abs(turnedPx.current) < wheelStepPx) return;
          step(turnedPx.current < 0 ? "in" : "out", { image: pointer.currentTarget, pointer });
          turnedPx.current = 0;
        }}
      />
    </div>
  );
}

/** Panes that were moved to follow their twin. A shorter picture stops early, and must not pull the longer back. */
const followers = new WeakSet<Element>();

function scrollTwin(pane: Element): void {
  if (followers.delete(pane)) return;
  const twin = Array.from(pane.closest(".pair")?.querySelectorAll(".pane") ?? []).find(
    (each) => each !== pane,
  );
  if (!twin) return;
  const { scrollLeft, scrollTop } = twin;
  twin.scrollTo(pane.scrollLeft, pane.scrollTop);
  if (twin.scrollLeft !== scrollLeft || twin.scrollTop !== scrollTop) followers.add(twin);
}

const root = document.body.appendChild(document.createElement("main"));
connect<ScreenshotsSnapshot>((snapshot) => render(<Screenshots {...snapshot} />, root));
