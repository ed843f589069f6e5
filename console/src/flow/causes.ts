// The cause of a delay, in words.
import type { Schemas } from "../api/client";
import { sentence } from "../format";

const CAUSES: Record<Schemas["Cause"], string> = {
  none: "On time",
  paused: "Paused",
  connection: "A connection is broken",
  errors: "Syncs are failing",
  silent_source: "The source has gone silent",
  volume: "More data than it can keep up with",
  uneven_shards: "Shards share the partitions unevenly",
  skew: "One partition has most of the data",
  short_interval: "The interval is too short",
  cluster_limit: "The cluster is at its limit",
  cluster_cpu: "The cluster is short of CPU",
  worker_crashes: "Workers are crashing",
  slow_target: "The target is slow",
  slow_catalog: "The catalog is slow",
  table_service: "A table service is taking long",
  stuck_input: "A file is stuck",
  slow_store: "The object store is slow",
  waiting: "Waiting",
  copying: "Copying",
  needs_reset: "It needs a reset",
};

/** Whether the flow is behind for a reason that is no fault. */
export const isCalm = ({ cause }: Schemas["Diagnosis"]) => cause === "waiting" || cause === "copying";

export function causeOf(why: Schemas["Diagnosis"]) {
  const { cause, connection, summary } = why;
  if (cause === "connection") return connection === null ? "The source cannot be reached" : CAUSES[cause];
  // For these causes the server's summary says more than the general title, such as which file is stuck.
  const isSpecific = isCalm(why) || connection !== null || cause === "stuck_input" || cause === "short_interval";
  return isSpecific ? sentence(summary.replaceAll("`", "")) : CAUSES[cause];
}

export const causeInASentence = (why: Schemas["Diagnosis"]) =>
  causeOf(why).replace(/^./, (first) => first.toLowerCase());
