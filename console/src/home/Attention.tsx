import { ChevronRight } from "lucide-react";
import { useState } from "react";
import { Link } from "wouter";
import type { Flow, Schemas } from "../api/client";
import { causeInASentence } from "../flow/Diagnosis";
import { counted } from "../format";
import { flowLink } from "../links";
import { STATUSES } from "../ui/Status";

const SHOWN_AT_FIRST = 3;

/** One line for each flow where a delay begins, however many others it holds up. */
export function Attention({ flows, diagnoses }: { flows: Flow[]; diagnoses: Schemas["Diagnosis"][] }) {
  const [showsAll, setShowsAll] = useState(false);
  const byOrigin = Map.groupBy(diagnoses, ({ origin }) => origin);
  const order = Object.keys(STATUSES);
  const origins = flows
    .filter(({ name }) => byOrigin.has(name))
    .sort((a, b) => order.indexOf(a.status) - order.indexOf(b.status));
  if (origins.length === 0) return null;
  return (
    <section className="attention" aria-label="Needs attention">
      {origins.slice(0, showsAll ? undefined : SHOWN_AT_FIRST).map((flow) => {
        const all = byOrigin.get(flow.name) ?? [];
        const held = all.filter((each) => each.flow !== flow.name);
        const why = (all.find((each) => each.flow === flow.name) ?? all[0]) as Schemas["Diagnosis"];
        const { tone, icon: Icon } = STATUSES[flow.status === "running" ? "delayed" : flow.status];
        return (
          <Link key={flow.name} className={`notice ${tone}`} href={flowLink(flow)}>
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
      {!showsAll && origins.length > SHOWN_AT_FIRST && (
        <button className="plain" onClick={() => setShowsAll(true)}>
          Show {origins.length - SHOWN_AT_FIRST} more
        </button>
      )}
    </section>
  );
}
