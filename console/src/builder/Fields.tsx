import { useQuery, type UseQueryResult } from "@tanstack/react-query";
import { api, DEFINITION, exactAnswer, ofFlow, type Schemas } from "../api/client";
import { counted, MISSING, percent } from "../format";
import { toggled } from "../lists";
import { Card, Empty, Loaded } from "../ui/layout";
import { Table, type Column } from "../ui/Table";
import { listOf, SCRATCH, scratchDraft, type Form } from "./form";
import { kindOf } from "./kinds";
import { useSettled } from "./settled";

type Inspection = Schemas["Inspection"];
type Field = Schemas["InspectedField"];

const canBeInspected = (form: Form) => !kindOf(form).isDatabase && listOf(form.from[kindOf(form).key]).length > 0;

export function useInspection(form: Form | null) {
  const text = useSettled(form && canBeInspected(form) ? scratchDraft(form.from).text : "");
  return useQuery({
    queryKey: ["inspection", text],
    queryFn: () =>
      exactAnswer<Inspection>(
        api.POST(`${DEFINITION}/inspect`, { ...ofFlow(SCRATCH), body: { text, version: null }, parseAs: "text" }),
      ),
    enabled: text !== "",
    refetchOnWindowFocus: false,
  });
}

const isPlain = ({ type }: Field) => type !== null && !/^(struct|list|map|json)/.test(type);

function partitionings({ fields }: Inspection) {
  const times = fields.filter(({ type }) => /^(timestamp|date)/.test(type ?? ""));
  const others = fields.filter(
    (field) => isPlain(field) && !times.includes(field) && !/^(double|float)/.test(field.type ?? ""),
  );
  return [
    ...times.flatMap(({ name }) => [`day(${name})`, `month(${name})`]),
    "day(_time)",
    ...others.map(({ name }) => name),
  ];
}

function Found({ form, found }: { form: Form; found: Inspection }) {
  const key = listOf(form.to.key);
  const partitioning = listOf(form.to.partition_by).join(", ");
  function toggle(name: string) {
    const next = toggled(key, name);
    form.set([["to", "key"], next.length > 0 ? next : undefined]);
  }
  const columns: Column<Field>[] = [
    {
      name: "Key",
      cell: (field) =>
        isPlain(field) && (
          <input
            type="checkbox"
            aria-label={`Key ${field.name}`}
            checked={key.includes(field.name)}
            onChange={() => toggle(field.name)}
          />
        ),
    },
    {
      name: "Field",
      cell: ({ name, examples }) => (
        <p className="message">
          {name} {found.likely_keys.includes(name) && <span className="tag">Unique so far</span>}
          {found.clashes.includes(name) && <span className="tag">Mixed types</span>}
          <small className="mono">{JSON.stringify(examples).slice(1, -1).slice(0, 80)}</small>
        </p>
      ),
      look: "wide",
    },
    { name: "Type", cell: ({ type }) => type?.split("<")[0] ?? MISSING },
    { name: "Present", cell: ({ present }) => percent(Number(JSON.stringify(present))), look: "number minor" },
  ];
  return (
    <>
      <Table rows={found.fields} columns={columns} empty="Its records have no fields." />
      <div className="stack padded">
        <small>With a key, the table keeps only the last record of each. Without one, it keeps every record.</small>
        <label className="field">
          Partitioning
          <select
            value={partitioning}
            onChange={({ target: { value } }) =>
              form.set([["to", "partition_by"], value ? value.split(", ") : undefined])
            }
          >
            <option value="">None</option>
            {[...new Set([...partitionings(found), partitioning])].filter(Boolean).map((each) => (
              <option key={each}>{each}</option>
            ))}
          </select>
          <small>Choose what queries filter by. A small table needs none.</small>
        </label>
      </div>
    </>
  );
}

export function Fields({ form, inspection }: { form: Form; inspection: UseQueryResult<Inspection> }) {
  if (kindOf(form).isDatabase) return null;
  return (
    <Card title="Fields" note={inspection.data && `In its first ${counted(inspection.data.records, "record")}`}>
      {canBeInspected(form) ? (
        <Loaded query={inspection}>{(found) => <Found form={form} found={found} />}</Loaded>
      ) : (
        <Empty>Choose a source to see its fields.</Empty>
      )}
    </Card>
  );
}
