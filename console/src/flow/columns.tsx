// Columns that several lists of errors share.
import type { Schemas } from "../api/client";
import { count, MISSING } from "../format";
import { When } from "../ui/layout";
import { Marked } from "../ui/Prose";
import type { Column } from "../ui/Table";

/** How often one error has happened, and when. */
export const OCCURRENCES: Column<{ count: number; first_at: string | null; last_at: string | null }>[] = [
  { name: "Count", cell: (group) => count(group.count), look: "number" },
  { name: "First", cell: (group) => <When time={group.first_at} />, look: "number minor" },
  { name: "Last", cell: (group) => <When time={group.last_at} />, look: "number minor" },
];

/** Why a record was refused. */
export const REASON: Column<Pick<Schemas["QuarantineReason"], "rule" | "error" | "position">>[] = [
  { name: "Rule", cell: ({ rule }) => rule ?? MISSING },
  {
    name: "Error",
    cell: ({ error, position }) => (
      <p className="message">
        <Marked text={error ?? ""} />
        <small>{position}</small>
      </p>
    ),
    look: "wide",
  },
];
