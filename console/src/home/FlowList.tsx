import { ChevronRight } from "lucide-react";
import { Link } from "wouter";
import type { Flow } from "../api/client";
import { useSession } from "../api/queries";
import { destination, FlowIcon, membersText, pending } from "../flow/summary";
import { duration, rate } from "../format";
import { flowLink } from "../links";
import { When } from "../ui/layout";
import { FlowStatus } from "../ui/Status";
import { Table, type Column } from "../ui/Table";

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
  { name: "Status", cell: (flow) => <FlowStatus flow={flow} /> },
  { name: "From", cell: ({ from }) => <Source name={from.name} />, look: "minor" },
  { name: "To", cell: (flow) => clipped(destination(flow)), look: "minor" },
  { name: "Delay", cell: (flow) => duration(flow.delay_seconds), look: "number" },
  { name: "Pending", cell: pending, look: "number minor" },
  { name: "Rate", cell: (flow) => rate(flow.records_per_second), look: "number minor" },
  { name: "Last sync", cell: (flow) => <When time={flow.last_sync_at} />, look: "number minor" },
];

interface Props {
  flows: Flow[];
  empty?: string;
  /** The families whose members are listed. */
  folding?: { open: string[]; toggle: (family: string) => void };
}

export function FlowList({ flows, empty, folding }: Props) {
  const name = (flow: Flow) => (
    <>
      <Link className={folding && flow.family ? "name member" : "name"} href={flowLink(flow)}>
        <FlowIcon flow={flow} />
        <b>{flow.name}</b>
      </Link>
      {folding && flow.members && (
        <button
          className="plain fold"
          aria-expanded={folding.open.includes(flow.name)}
          onClick={() => folding.toggle(flow.name)}
        >
          <ChevronRight />
          {membersText(flow.members)}
        </button>
      )}
    </>
  );
  return (
    <Table
      rows={flows}
      columns={[{ name: "Flow", cell: name }, ...COLUMNS]}
      rowKey={(flow) => flow.name}
      empty={empty}
    />
  );
}
