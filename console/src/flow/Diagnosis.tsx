import { ArrowRight } from "lucide-react";
import { Fragment } from "react";
import { Link } from "wouter";
import { answer, api, ofFlow, type Flow, type Schemas } from "../api/client";
import { useIsAdmin, useLive } from "../api/queries";
import { duration } from "../format";
import { connectionLink, flowLink } from "../links";
import { Marked, Prose } from "../ui/Prose";
import { Notice, STATUSES } from "../ui/Status";
import { causeInASentence, causeOf, isCalm } from "./causes";
import { Remedy } from "./Remedy";

const ADVICE = {
  resume: "Resume it.",
  reset: "Reset it, or undo what the error names.",
  switch: "Switch it to keep its rows, or reset it to replace them.",
};

function Explanation({ flow, why }: { flow: Flow; why: Schemas["Diagnosis"] }) {
  const hasStopped =
    why.connection !== null || ["paused", "connection", "errors", "stuck_input", "needs_reset"].includes(why.cause);
  const isAdmin = useIsAdmin();
  // The flow's own last error is shown in a notice of its own.
  const evidence = why.evidence.filter((fact) => fact !== `the last error: ${flow.last_error ?? ""}`);
  const title = why.origin === flow.name ? causeOf(why) : `Held up by ${why.origin}: ${causeInASentence(why)}`;
  return (
    <Notice
      tone={flow.status === "running" ? (isCalm(why) ? "quiet" : "warn") : STATUSES[flow.status].tone}
      title={title}
    >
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
      {typeof why.progress === "number" && (
        <p>
          <progress aria-label="Progress" value={why.progress} />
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
        <Prose text={why.command ? ADVICE[why.command] : why.advice} />{" "}
        {why.connection && <Link href={connectionLink(why.connection)}>See the connection</Link>}
      </p>
      {isAdmin && <Remedy why={why} />}
    </Notice>
  );
}

export function Diagnosis({ flow }: { flow: Flow }) {
  const { data: why } = useLive(["why", flow.name], () =>
    answer(api.GET("/api/v1/flows/{flow}/why", ofFlow(flow.name))),
  );
  const isSaidElsewhere = (note: string) =>
    flow.last_error?.endsWith(note) === true ||
    (why !== undefined &&
      why.cause !== "none" &&
      (why.cause === "copying" || why.evidence.some((fact) => fact.endsWith(note))));
  return (
    <>
      {why && why.cause !== "none" && (
        <section aria-label="Diagnosis">
          <Explanation flow={flow} why={why} />
        </section>
      )}
      {flow.note && !isSaidElsewhere(flow.note) && (
        <section aria-label="Note">
          <Notice tone="warn">
            <p className="message">
              <Prose text={flow.note} />
            </p>
          </Notice>
        </section>
      )}
      {flow.last_error && (
        <section aria-label="Last error">
          <Notice tone={flow.status === "failed" ? "bad" : "quiet"} title="Last error">
            <p className="message">
              <Marked text={flow.last_error} />
            </p>
          </Notice>
        </section>
      )}
    </>
  );
}
