import { Redo2 } from "lucide-react";
import { answer, api, ofFlow, type Flow, type Schemas } from "../api/client";
import { useLive } from "../api/queries";
import { counted, sqlName } from "../format";
import { ActionButton } from "../ui/actions";
import { Card, Loaded } from "../ui/layout";
import { Sample } from "../ui/Sample";
import { Table } from "../ui/Table";
import { OCCURRENCES, REASON } from "./columns";

const released = ({ written, filtered }: Schemas["Outcome"]) =>
  written + filtered === 0
    ? "No record left the quarantine: the flow still refuses them."
    : `${counted(written + filtered, "record")} left the quarantine.`;

export function Quarantine({ flow }: { flow: Flow }) {
  const route = ofFlow(flow.name);
  const quarantine = useLive(
    ["quarantine", flow.name],
    () => answer(api.GET("/api/v1/flows/{flow}/quarantine", route)),
    15,
  );
  const retry = (
    <ActionButton
      icon={Redo2}
      act={() => answer(api.POST("/api/v1/flows/{flow}/quarantine/retry", route)).then(released)}
    >
      Retry all
    </ActionButton>
  );
  return (
    <Loaded query={quarantine}>
      {({ table, records, reasons }) => (
        <>
          <Card title="Quarantine" note={counted(records, "record")} actions={records > 0 && retry}>
            <Table rows={reasons} columns={[...REASON, ...OCCURRENCES]} empty="No record is in quarantine." />
          </Card>
          {records > 0 && table !== null && (
            <Sample
              title="Sample records"
              version={records}
              sql={`select rule, coalesce(try(decode(payload)), payload::varchar) as payload, position\nfrom ${sqlName(table)}\nlimit 20`}
            />
          )}
        </>
      )}
    </Loaded>
  );
}
