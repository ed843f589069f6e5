import { Plus } from "lucide-react";
import { useDeferredValue, useState } from "react";
import { Link } from "wouter";
import { answer, api, type Flow, type Schemas } from "../api/client";
import { useFlows, useLiveList } from "../api/queries";
import { count } from "../format";
import { toggled } from "../lists";
import { AdminOnly } from "../ui/actions";
import { useAddressState } from "../ui/address";
import { Card, Empty, Loaded, Page } from "../ui/layout";
import { Status, STATUSES } from "../ui/Status";
import { Attention } from "./Attention";
import { FlowList } from "./FlowList";
import { Graph } from "./Graph";
import { folded, LISTS, markedEdges, withUpstream } from "./pipeline";

const MOST_DRAWN = 250;

/** The chosen flows and their inputs. Where they are too many to draw, those in trouble are preferred. */
function toDraw(chosen: Flow[], all: Flow[]) {
  const rank = ({ name, origin }: Flow) => (origin === name ? 0 : origin === null ? 2 : 1);
  const first =
    chosen.length > MOST_DRAWN ? chosen.toSorted((a, b) => rank(a) - rank(b)).slice(0, MOST_DRAWN / 2) : chosen;
  return withUpstream(first, all);
}

/** What is chosen is kept in the address, so that Back returns to it. */
function Pipeline({ flows }: { flows: Flow[] }) {
  const [search, keep] = useAddressState();
  const [words, setWords] = useState(search.get("q") ?? "");
  const status = search.get("status");
  const setStatus = (next: string | null) => keep("status", [next]);
  const open = search.getAll("open");
  const toggle = (family: string) => keep("open", toggled(open, family));

  const why = useLiveList(["why"], async () => (await answer(api.GET("/api/v1/why"))).flows);
  const diagnoses = why.data?.filter(({ cause }) => cause !== "none") ?? [];
  const wanted = useDeferredValue(words.trim().toLowerCase());
  const matches = (flow: Flow) =>
    (!status || flow.status === status) && `${flow.name}\n${flow.table}`.toLowerCase().includes(wanted);
  const isFiltered = status !== null || wanted !== "";
  const shown = folded(flows, (member) => (isFiltered ? matches(member) : open.includes(member.family ?? "")));
  const chosen = shown.filter(matches);
  const drawn = toDraw(chosen, shown);
  const byName = new Map(flows.map((flow) => [flow.name, flow]));
  return (
    <>
      <Attention flows={flows} diagnoses={diagnoses} />
      <div className="row between">
        <div className="segments" role="group" aria-label="Status">
          <button aria-pressed={!status} onClick={() => setStatus(null)}>
            All <b>{count(flows.length)}</b>
          </button>
          {(Object.keys(STATUSES) as Schemas["Status"][]).toReversed().map((each) => {
            const number = flows.filter((flow) => flow.status === each).length;
            return (
              (number > 0 || status === each) && (
                <button key={each} aria-pressed={status === each} onClick={() => setStatus(each)}>
                  <Status status={each} /> <b>{count(number)}</b>
                </button>
              )
            );
          })}
        </div>
        <input
          type="search"
          aria-label="Filter flows"
          placeholder="Filter flows"
          value={words}
          onChange={({ target: { value } }) => {
            setWords(value);
            keep("q", [value]);
          }}
        />
      </div>
      {chosen.length === 0 ? (
        <Empty>No flow matches.</Empty>
      ) : (
        <Graph flows={drawn} marked={markedEdges(diagnoses)} outOf={chosen.length} />
      )}
      <div className="stack flow-lists">
        {Object.entries(LISTS).map(([title, belongs]) => {
          // A member is listed with its family.
          const rows = chosen.filter((flow) => belongs(byName.get(flow.family ?? flow.name) ?? flow));
          return (
            rows.length > 0 && (
              <Card key={title} title={title} note={count(rows.length)}>
                <FlowList flows={rows} folding={isFiltered ? undefined : { open, toggle }} />
              </Card>
            )
          );
        })}
      </div>
    </>
  );
}

export function Home() {
  const create = (
    <AdminOnly>
      <Link className="button primary" href="/new">
        <Plus />
        New flow
      </Link>
    </AdminOnly>
  );
  return (
    <Page title="Pipeline" actions={create}>
      <Loaded query={useFlows()}>
        {(flows) =>
          flows.length > 0 ? (
            <Pipeline flows={flows} />
          ) : (
            <Empty>There are no flows yet. A flow takes files or a stream into a table.</Empty>
          )
        }
      </Loaded>
    </Page>
  );
}
