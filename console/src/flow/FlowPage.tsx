import { useEffect } from "react";
import { Link, useLocation, useSearch } from "wouter";
import type { Flow } from "../api/client";
import { useFlows, useIsAdmin } from "../api/queries";
import { EditFlow } from "../editor/Editor";
import { count, duration, rate } from "../format";
import { flowLink } from "../links";
import { TableView } from "../pages/TableView";
import { Empty, Loaded, Page, Stats, When } from "../ui/layout";
import { Status } from "../ui/Status";
import { Controls } from "./Controls";
import { Diagnosis, pending } from "./Diagnosis";
import { Errors } from "./Errors";
import { Lookup } from "./Lookup";
import { Monitoring } from "./Monitoring";
import { Properties } from "./Properties";
import { Quarantine } from "./Quarantine";
import { Syncs } from "./Syncs";

function TableOf({ flow }: { flow: Flow }) {
  if (flow.id === null) return <Empty>The table is made with the flow's first records.</Empty>;
  return <TableView name={flow.table} flow={flow} />;
}

const TABS = [
  { path: "", name: "Monitoring", View: Monitoring },
  { path: "syncs", name: "Syncs", View: Syncs },
  { path: "errors", name: "Errors", View: Errors },
  { path: "quarantine", name: "Quarantine", View: Quarantine },
  { path: "table", name: "Table", View: TableOf },
  { path: "lookup", name: "Look up", View: Lookup },
  { path: "properties", name: "Properties", View: Properties },
  { path: "edit", name: "Edit", View: EditFlow },
];

function Found({ flow, id, tab }: { flow: Flow; id: string; tab: string }) {
  const [, navigate] = useLocation();
  const search = useSearch();
  // Reached by its name. The id outlasts a rename, so that is what the address should hold.
  const lasting = flow.id !== null && flow.id !== id && flowLink(flow, tab) + (search && `?${search}`);
  useEffect(() => {
    if (lasting) navigate(lasting, { replace: true });
  }, [lasting, navigate]);

  const isAdmin = useIsAdmin();
  const tabs = TABS.filter(({ path }) => (path !== "lookup" || flow.kind === "lookup") && (path !== "edit" || isAdmin));
  const View = tabs.find(({ path }) => path === tab)?.View;
  return (
    <Page
      title={flow.name}
      parent={["Pipeline", "/"]}
      beside={<Status status={flow.status} />}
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

export function FlowPage({ id, tab }: { id: string; tab: string }) {
  return (
    <Loaded query={useFlows()}>
      {(flows) => {
        const flow = flows.find((each) => each.id === id) ?? flows.find((each) => each.name === id);
        return flow ? (
          <Found key={flow.name} flow={flow} id={id} tab={tab} />
        ) : (
          <Page title="Not found" parent={["Pipeline", "/"]}>
            <Empty>No flow has the name or id “{id}”.</Empty>
          </Page>
        );
      }}
    </Loaded>
  );
}
