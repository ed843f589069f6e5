import type { Flow, Schemas } from "../api/client";
import { describeTable, useLive, useSession } from "../api/queries";
import { bytes, count, percent, sqlName } from "../format";
import { connectionLink } from "../links";
import { Card, Facts, Links, Loaded, When } from "../ui/layout";
import { Sample } from "../ui/Sample";
import { Table, type Column } from "../ui/Table";

const SCHEMA: Column<Schemas["Column"]>[] = [
  { name: "Column", cell: ({ name }) => name },
  { name: "Type", cell: ({ type }) => <p className="message mono note">{type}</p>, look: "wide" },
];

const location = (path: string | null) => path !== null && <span className="mono">{path}</span>;

function FileHealth({ table }: { table: Schemas["Table"] }) {
  const health = table.file_health;
  const smallShare = health?.data_files ? ` (${percent(health.small_files / health.data_files)})` : "";
  return (
    <Card title="File health">
      <Facts
        items={{
          Rows: count(table.rows),
          Size: bytes(table.bytes),
          "Data files": count(health?.data_files),
          "Under 16 MiB": count(health?.small_files) + smallShare,
          "Median file": bytes(health?.median_bytes),
          "Delete files": count(health?.delete_files),
          "Partitioned by": table.partition_by.length > 0 && table.partition_by.join(", "),
          Snapshots: count(table.snapshots),
          Savepoints: table.savepoints.length > 0 && table.savepoints.join(", "),
          Changed: <When time={table.changed_at} />,
        }}
      />
    </Card>
  );
}

export function TableView({ name, flow }: { name: string; flow?: Flow }) {
  const catalog = useSession().data?.catalog;
  const described = useLive(["table", name], () => describeTable(name), 5);
  return (
    <Loaded query={described}>
      {(table) => (
        <>
          <Sample
            title="Sample rows"
            version={table.metadata_location}
            sql={`select * from ${sqlName(name)} limit 10`}
          />
          <div className="columns">
            <Card title="Schema" note={name}>
              <Table rows={table.columns} columns={SCHEMA} empty="No columns." />
            </Card>
            <div className="stack">
              <FileHealth table={table} />
              <Card title="Formats and catalogs">
                <Facts
                  items={{
                    Iceberg: location(table.metadata_location),
                    Delta: location(table.delta_location),
                    Hudi: location(table.hudi_location),
                    Catalog: catalog ? <Links names={[catalog]} link={connectionLink} /> : "Embedded",
                    "Published to": flow !== undefined && <Links names={flow.publish_to} link={connectionLink} />,
                  }}
                />
              </Card>
            </div>
          </div>
        </>
      )}
    </Loaded>
  );
}
