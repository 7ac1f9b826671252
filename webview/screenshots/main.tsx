import { render } from "preact";
import type { Picture, ScreenshotsSnapshot } from "../../src/protocol/webview.ts";
import { connect } from "../host.ts";
import "./screenshots.css";

const absences = {
  not_loaded: "No screenshot was taken of this page.",
  missing: "The screenshot's file is missing. Check again to take a new one.",
};

function Screenshots({ check, pairs }: ScreenshotsSnapshot) {
  return (
    <>
      <h1>
        Before and after <span class="quiet">· check {check}</span>
      </h1>
      {pairs.map(({ page, viewport, before, after }) => (
        <section key={`${page} ${viewport}`}>
          <h2>
            {page} <span class="quiet">at {viewport}</span>
          </h2>
          <div class="pair">
            <Side title="Before" subject={`${page} at ${viewport}`} picture={before} />
            <Side title="After" subject={`${page} at ${viewport}`} picture={after} />
          </div>
        </section>
      ))}
    </>
  );
}

function Side({ title, subject, picture }: { title: string; subject: string; picture: Picture }) {
  return (
    <figure>
      <figcaption class="quiet">{title}</figcaption>
      {"address" in picture ? (
        <img src={picture.address} alt={`${subject}, ${title.toLowerCase()} the change`} />
      ) : (
        <p class="absent quiet">{absences[picture.absent]}</p>
      )}
    </figure>
  );
}

const root = document.body.appendChild(document.createElement("main"));
connect<ScreenshotsSnapshot>((snapshot) => render(<Screenshots {...snapshot} />, root));
