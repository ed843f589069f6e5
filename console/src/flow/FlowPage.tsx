import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { useEffect, useState } from "react";
import { Link, useLocation, useSearch } from "wouter";
import { answer, api, ofFlow, Refusal, type Flow } from "../api/client";
import { useIsAdmin } from "../api/queries";
import { EditFlow } from "../editor/EditFlow";
import { bytes, count, duration, rate } from "../format";
import { flowLink } from "../links";
import { TableView } from "../pages/TableView";
import { Empty, Loaded, Page, Stats, When } from "../ui/layout";
import { FlowStatus } from "../ui/Status";
import { Controls } from "./Controls";
import { Diagnosis } from "./Diagnosis";
import { Errors } from "./Errors";
import { Log } from "./Log";
import { Members } from "./Members";
import { Lookup } from "./Lookup";
import { Monitoring } from "./Monitoring";
import { Properties } from "./Properties";
import { Quarantine } from "./Quarantine";
import { pending } from "./summary";
import { Syncs } from "./Syncs";

function TableOf({ flow }: { flow: Flow }) {
  if (flow.id === null) return <Empty>The table is made with the flow's first records.</Empty>;
  return <TableView name={flow.table} flow={flow} />;
}

const TABS = [
  { path: "", name: "Monitoring", View: Monitoring },
  { path: "members", name: "Members", View: Members },
  { path: "syncs", name: "Syncs", View: Syncs },
  { path: "errors", name: "Errors", View: Errors },
  { path: "log", name: "Log", View: Log },
  { path: "quarantine", name: "Quarantine", View: Quarantine },
  { path: "table", name: "Table", View: TableOf },
  { path: "lookup", name: "Look up", View: Lookup },
  { path: "properties", name: "Properties", View: Properties },
  { path: "edit", name: "Edit", View: EditFlow },
];

function Found({ flow, id, tab }: { flow: Flow; id: string; tab: string }) {
  const [, navigate] = useLocation();
  const search = useSearch();
  // An address with the flow's name is replaced by one with its id, which outlasts a rename.
  const lasting = (flow.id ?? flow.name) !== id && flowLink(flow, tab) + (search && `?${search}`);
  useEffect(() => {
    if (lasting) navigate(lasting, { replace: true });
  }, [lasting, navigate]);

  const isAdmin = useIsAdmin();
  const isLeftOut: Record<string, boolean> = {
    lookup: flow.kind !== "lookup",
    members: !flow.members,
    table: !!flow.members,
    edit: !isAdmin,
  };
  const tabs = TABS.filter(({ path }) => !isLeftOut[path]);
  const View = tabs.find(({ path }) => path === tab)?.View;
  return (
    <Page
      title={flow.name}
      parent={flow.family === null ? ["Pipeline", "/"] : [flow.family, flowLink(flow.family, "members")]}
      beside={<FlowStatus flow={flow} />}
      actions={<Controls flow={flow} />}
    >
      <Diagnosis flow={flow} />
      <Stats
        items={{
          Delay: duration(flow.delay_seconds),
          Pending: pending(flow),
          Rate: rate(flow.records_per_second),
          Written: count(flow.written),
          Quarantined: count(flow.quarantined),
          "Retained WAL": flow.retained_wal_bytes !== null && bytes(flow.retained_wal_bytes),
          "Last sync": <When time={flow.last_sync_at} />,
        }}
      />
      <nav className="tabs" aria-label="Views of the flow">
        {tabs.map(({ path, name }) => (
          <Link key={path} href={flowLink(flow, path)} aria-current={path === tab && "page"}>
            {name}
          </Link>
        ))}
      </nav>
      {View ? <View flow={flow} /> : <Empty>This flow has no such view.</Empty>}
    </Page>
  );
}

const isMissing = (error: unknown) => error instanceof Refusal && error.status === 404;

export function FlowPage({ id, tab }: { id: string; tab: string }) {
  const [last, setLast] = useState<Flow>();
  const isLast = last !== undefined && (last.id === id || last.name === id);
  const load = (flow: string) => answer(api.GET("/api/v1/flows/{flow}", ofFlow(flow)));
  const found = useQuery({
    queryKey: ["flow", id],
    // A flow that is given another table gets another id, and is then found by its name.
    queryFn: () =>
      load(id).catch((error: unknown) =>
        isLast && isMissing(error) ? load(last.name) : Promise.reject(error as Error),
      ),
    refetchInterval: 2000,
    gcTime: 0,
    // The page stays while its address turns from the name to the id.
    placeholderData: isLast ? keepPreviousData : undefined,
  });
  if (found.data && found.data !== last) setLast(found.data);
  if (isMissing(found.error)) {
    return (
      <Page title="Not found" parent={["Pipeline", "/"]}>
        <Empty>No flow has the name or id “{id}”.</Empty>
      </Page>
    );
  }
  return <Loaded query={found}>{(flow) => <Found key={flow.name} flow={flow} id={id} tab={tab} />}</Loaded>;
}
