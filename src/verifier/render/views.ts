import type { Render } from "../../contract/contract.ts";

/** One page at one viewport. */
export interface View {
  page: string;
  viewport: string;
  required: Render["require"];
}

export function viewsOf({ pages, viewports, require }: Render): View[] {
  return pages.flatMap((page) =>
    viewports.map((viewport) => ({
      page,
      viewport,
      required: require.filter((each) => each.pages.includes(page) && each.viewports.includes(viewport)),
    })),
  );
}
