import { Plus } from "lucide-react";
import { useDeferredValue, useState } from "react";
import { Link } from "wouter";
import { answer, api, type Flow, type Schemas } from "../api/client";
import { useFlows, useLive, useSession } from "../api/queries";
import { pending } from "../flow/Diagnosis";
import { count, duration, rate } from "../format";
import { flowLink } from "../links";
import { AdminOnly } from "../ui/actions";
import { Card, Empty, Loaded, Page, When } from "../ui/layout";
import { Status, STATUSES } from "../ui/Status";
import { Table, type Column } from "../ui/Table";
import { Attention } from "./Attention";
import { destination, FlowIcon } from "./FlowNode";
import { Graph } from "./Graph";
import { LISTS, markedEdges, withUpstream } from "./pipeline";

const clipped = (text: string, whole = text) => (
  <span className="clip note" title={whole}>
    {text}
  </span>
);

/** A path within the project's folder is shown from there. */
function Source({ name }: { name: string }) {
  const folder = `/${useSession().data?.project ?? ""}/`;
  const isWithin = name.startsWith("/") && name.includes(folder);
  return clipped(isWithin ? `…/${name.slice(name.indexOf(folder) + folder.length)}` : name, name);
}

const COLUMNS: Column<Flow>[] = [
  {
    name: "Flow",
    cell: (flow) => (
      <Link className="name" href={flowLink(flow)} title={flow.name}>
        <FlowIcon flow={flow} />
        <b>{flow.name}</b>
      </Link>
    ),
  },
  { name: "Status", cell: ({ status }) => <Status status={status} /> },
  { name: "From", cell: ({ from }) => <Source name={from.name} />, look: "minor" },
  { name: "To", cell: (flow) => clipped(destination(flow)), look: "minor" },
  { name: "Delay", cell: (flow) => duration(flow.delay_seconds), look: "number" },
  { name: "Pending", cell: pending, look: "number minor" },
  { name: "Rate", cell: (flow) => rate(flow.records_per_second), look: "number minor" },
  { name: "Last sync", cell: (flow) => <When time={flow.last_sync_at} />, look: "number minor" },
];

function Pipeline({ flows }: { flows: Flow[] }) {
  const [words, setWords] = useState("");
  const [status, setStatus] = useState<Schemas["Status"] | null>(null);
  const why = useLive(["why"], () => answer(api.GET("/api/v1/why")));
  const diagnoses = why.data?.flows.filter(({ cause }) => cause !== "none") ?? [];
  const wanted = useDeferredValue(words.trim().toLowerCase());
  const chosen = flows.filter(
    (flow) => (!status || flow.status === status) && `${flow.name}\n${flow.table}`.toLowerCase().includes(wanted),
  );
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
          onChange={(event) => setWords(event.target.value)}
        />
      </div>
      {chosen.length === 0 ? (
        <Empty>No flow matches.</Empty>
      ) : (
        <Graph flows={withUpstream(chosen, flows)} marked={markedEdges(diagnoses)} />
      )}
      <div className="stack flow-lists">
        {Object.entries(LISTS).map(([title, belongs]) => {
          const rows = chosen.filter(belongs);
          return (
            rows.length > 0 && (
              <Card key={title} title={title} note={count(rows.length)}>
                <Table rows={rows} columns={COLUMNS} rowKey={({ name }) => name} empty="" />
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
