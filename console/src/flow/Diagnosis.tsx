import { ArrowRight } from "lucide-react";
import { Fragment } from "react";
import { Link } from "wouter";
import { answer, api, ofFlow, type Flow, type Schemas } from "../api/client";
import { useLive } from "../api/queries";
import { bytes, count, duration } from "../format";
import { connectionLink, flowLink } from "../links";
import { Prose } from "../ui/Prose";
import { Notice, STATUSES } from "../ui/Status";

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
};

const causeOf = ({ cause, connection }: Schemas["Diagnosis"]) =>
  cause === "connection" && connection === null ? "The source cannot be reached" : CAUSES[cause];

export const causeInASentence = (why: Schemas["Diagnosis"]) =>
  causeOf(why).replace(/^./, (first) => first.toLowerCase());

/** A stream knows its records, and a folder its bytes. */
export const pending = ({ from, pending: { records, bytes: size } }: Flow) =>
  from.type === "files" || records === null ? bytes(size) : count(records);

function Explanation({ flow, why }: { flow: Flow; why: Schemas["Diagnosis"] }) {
  const hasStopped = ["paused", "connection", "errors"].includes(why.cause);
  // The flow's own last error has its place below.
  const evidence = why.evidence.filter((fact) => fact !== `the last error: ${flow.last_error ?? ""}`);
  const title = why.origin === flow.name ? causeOf(why) : `Held up by ${why.origin}: ${causeInASentence(why)}`;
  return (
    <Notice tone={flow.status === "running" ? "warn" : STATUSES[flow.status].tone} title={title}>
      {why.path.length > 1 && (
        <p className="row path">
          {why.path.toReversed().map((name, index) => (
            <Fragment key={name}>
              {index > 0 && <ArrowRight aria-label="holds up" />}
              {name === flow.name ? name : <Link href={flowLink(name)}>{name}</Link>}
            </Fragment>
          ))}
        </p>
      )}
      <ul>
        {evidence.map((fact, index) => (
          <li key={index}>
            <Prose text={fact} />
          </li>
        ))}
        {why.never_catches_up && !hasStopped && <li>At this rate it will not catch up</li>}
        {why.catch_up_seconds !== null && <li>It should catch up in about {duration(why.catch_up_seconds)}</li>}
      </ul>
      <p>
        <b>What to do: </b>
        <Prose text={why.advice} />{" "}
        {why.connection && <Link href={connectionLink(why.connection)}>See the connection</Link>}
      </p>
    </Notice>
  );
}

export function Diagnosis({ flow }: { flow: Flow }) {
  const { data: why } = useLive(["why", flow.name], () =>
    answer(api.GET("/api/v1/flows/{flow}/why", ofFlow(flow.name))),
  );
  return (
    <>
      {why && why.cause !== "none" && (
        <section aria-label="Diagnosis">
          <Explanation flow={flow} why={why} />
        </section>
      )}
      {flow.last_error && (
        <section aria-label="Last error">
          <Notice tone={flow.status === "failed" ? "bad" : "quiet"} title="Last error">
            <p className="message mono">{flow.last_error}</p>
          </Notice>
        </section>
      )}
    </>
  );
}
