import { answer, api, ofFlow, type Flow, type Schemas } from "../api/client";
import { useLive } from "../api/queries";
import { Card, Loaded } from "../ui/layout";
import { Marked } from "../ui/Prose";
import { Badge } from "../ui/Status";
import { Table, type Column } from "../ui/Table";
import { OCCURRENCES } from "./columns";

const COLUMNS: Column<Schemas["ErrorGroup"]>[] = [
  {
    name: "Kind",
    cell: ({ continuous }) => (continuous ? <Badge tone="bad">Continuous</Badge> : <Badge tone="quiet">Passing</Badge>),
  },
  {
    name: "Error",
    cell: ({ message }) => (
      <p className="message">
        <Marked text={message} />
      </p>
    ),
    look: "wide",
  },
  { name: "Phase", cell: ({ phase }) => phase, look: "minor" },
  ...OCCURRENCES,
];

export function Errors({ flow }: { flow: Flow }) {
  const errors = useLive(["errors", flow.name], () =>
    answer(api.GET("/api/v1/flows/{flow}/errors", ofFlow(flow.name))),
  );
  return (
    <Card title="Errors" note="Those marked continuous still fail the flow">
      <Loaded query={errors}>{(found) => <Table rows={found.errors} columns={COLUMNS} empty="No errors." />}</Loaded>
    </Card>
  );
}
