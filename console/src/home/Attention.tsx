import { ChevronRight } from "lucide-react";
import { useState } from "react";
import { Link } from "wouter";
import type { Flow, Schemas } from "../api/client";
import { causeInASentence, isCalm } from "../flow/causes";
import { counted } from "../format";
import { flowLink } from "../links";
import { STATUSES, worstFirst } from "../ui/Status";

const SHOWN_AT_FIRST = 3;
const SHOWN_FURTHER = 50;

/** One line for each flow where a delay begins, however many others it holds up. */
export function Attention({ flows, diagnoses }: { flows: Flow[]; diagnoses: Schemas["Diagnosis"][] }) {
  const [shown, setShown] = useState(SHOWN_AT_FIRST);
  const byOrigin = Map.groupBy(
    // A setting that holds rows back on purpose needs no attention.
    diagnoses.filter(({ cause, setting }) => cause !== "waiting" || setting === null),
    ({ origin }) => origin,
  );
  const origins = flows.filter(({ name }) => byOrigin.has(name)).sort(worstFirst);
  if (origins.length === 0) return null;
  return (
    <section className="attention" aria-label="Needs attention">
      {origins.slice(0, shown).map((flow) => {
        const all = byOrigin.get(flow.name) ?? [];
        const held = all.filter((each) => each.flow !== flow.name && each.flow !== flow.family);
        const why = (all.find((each) => each.flow === flow.name) ?? all[0]) as Schemas["Diagnosis"];
        const { tone, icon: Icon } = STATUSES[flow.status === "running" ? "delayed" : flow.status];
        return (
          <Link
            key={flow.name}
            className={`notice ${isCalm(why) && flow.status === "running" ? "quiet" : tone}`}
            href={flowLink(flow)}
          >
            <Icon />
            <div>
              <strong>
                {flow.name}: {causeInASentence(why)}
              </strong>
              {held.length > 0 && <span className="note"> · holds up {counted(held.length, "other flow")}</span>}
            </div>
            <span className="more">
              See why
              <ChevronRight />
            </span>
          </Link>
        );
      })}
      {origins.length > shown && (
        <button className="plain" onClick={() => setShown(shown + SHOWN_FURTHER)}>
          Show {Math.min(origins.length - shown, SHOWN_FURTHER)} more
        </button>
      )}
    </section>
  );
}
