import type { Schemas } from "../api/client";
import { Kept } from "../ui/kept";

export type Draft = Schemas["Draft"];

/**
 * By flow; a new flow's is under "". A draft keeps the version that it began from, so that the server can refuse to
 * overwrite another's change.
 */
export const drafts = new Kept<Draft>();

addEventListener("beforeunload", (event) => {
  if (!drafts.isEmpty) event.preventDefault();
});
