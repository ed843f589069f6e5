// A flow in a few words and an icon, for its page, the lists and the graph.
import { Database, Folder, KeyRound, Radio, Workflow } from "lucide-react";
import type { Flow, Schemas } from "../api/client";
import { bytes, count, counted } from "../format";

const SOURCE_ICONS = {
  files: Folder,
  kafka: Radio,
  kinesis: Radio,
  flow: Workflow,
  postgres: Database,
  mysql: Database,
};

export function FlowIcon({ flow }: { flow: Flow }) {
  const Icon = flow.kind === "lookup" ? KeyRound : SOURCE_ICONS[flow.from.type];
  return <Icon className="kind" />;
}

export function destination({ to, key }: Flow) {
  if (to.type === "lookup") return `lookup by ${key.join(", ")}`;
  return to.type === "table" ? to.name : `${to.type} ${to.name}`;
}

/** What the flow has yet to read: in records for a stream, and in bytes for a folder. */
export const pending = ({ from, pending: { records, bytes: size } }: Flow) =>
  from.type === "files" || records === null ? bytes(size) : count(records);

export function membersText(members: Schemas["Members"]) {
  const troubles = (["failed", "delayed", "paused"] as const).filter((status) => members[status] > 0);
  return [
    counted(members.names.length, "member"),
    ...troubles.map((status) => `${count(members[status])} ${status}`),
  ].join(", ");
}
