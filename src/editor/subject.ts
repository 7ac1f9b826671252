type Sighting = { id: string; driven: boolean } | null;

/** Which of the lane and the milestone is shown, and how each was last seen. */
export interface Subject {
  shown: "lane" | "milestone";
  run: Sighting;
  milestone: Sighting;
}

export const firstSubject: Subject = { shown: "lane", run: null, milestone: null };

/** Whichever started or resumed last is shown. */
export function nextSubject(last: Subject, run: Sighting, milestone: Sighting): Subject {
  const otherwise = !milestone || woke(last.run, run) ? "lane" : last.shown;
  return {
    shown: woke(last.milestone, milestone) ? "milestone" : otherwise,
    run: run && { id: run.id, driven: run.driven },
    milestone: milestone && { id: milestone.id, driven: milestone.driven },
  };
}

function woke(before: Sighting, now: Sighting): boolean {
  return now !== null && (now.id !== before?.id || (now.driven && !before.driven));
}
