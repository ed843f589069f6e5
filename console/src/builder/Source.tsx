import { useQuery } from "@tanstack/react-query";
import { CornerLeftUp, Folder } from "lucide-react";
import { answer, api, DEFINITION, ofFlow } from "../api/client";
import { useConnections, useFlows } from "../api/queries";
import { toggled } from "../lists";
import { AddConnection } from "../pages/AddConnection";
import { Card, Loaded } from "../ui/layout";
import { listOf, SCRATCH, scratchDraft, textOf, type Form } from "./form";
import { kindOf, KINDS, usualTable, withSlash, type Kind } from "./kinds";
import { useSettled } from "./settled";

const MOST_CHOICES = 200;

interface Props {
  form: Form;
  kind: Kind;
}

function Choices({ form, kind, names }: Props & { names: string[] }) {
  const chosen = listOf(form.from[kind.key]);
  const [path = ""] = chosen;
  const isFiles = kind.key === "files";
  const parent = /^(.*[^/:])\/[^/]+\/?$/.exec(path)?.[1];
  const choose = (value: unknown) => form.set([["from", kind.key], value]);
  function toggle(name: string) {
    if (isFiles) choose(withSlash(path) + name);
    else if (!kind.isDatabase) choose(name);
    else choose(toggled(chosen, name));
  }
  // What has been typed narrows a list that is too long to show.
  const shown =
    names.length > MOST_CHOICES && !isFiles && !kind.isDatabase ? names.filter((name) => name.includes(path)) : names;
  return (
    <div className="choices" role="group" aria-label="Found">
      {isFiles && parent !== undefined && (
        <button onClick={() => choose(parent)}>
          <CornerLeftUp />
          Up
        </button>
      )}
      {shown.slice(0, MOST_CHOICES).map((name) => (
        <button key={name} aria-pressed={isFiles ? undefined : chosen.includes(name)} onClick={() => toggle(name)}>
          {isFiles && <Folder />}
          {name}
        </button>
      ))}
      {shown.length > MOST_CHOICES && <small>And {shown.length - MOST_CHOICES} more.</small>}
      {names.length === 0 && !isFiles && <small>There is nothing to choose from yet.</small>}
    </div>
  );
}

const OtherFlows = (props: Props) => (
  <Loaded query={useFlows()}>
    {(flows) => <Choices {...props} names={flows.filter(({ members }) => !members).map(({ name }) => name)} />}
  </Loaded>
);

function Browse({ form, kind, family }: Props & { family: NonNullable<Kind["family"]> }) {
  const { value, placeholder } = family(textOf(form.from[kind.key]));
  const wanted = scratchDraft({ [kind.key]: value, connection: form.from.connection }, placeholder).text;
  const text = useSettled(wanted);
  const found = useQuery({
    queryKey: ["members", text],
    queryFn: () => answer(api.POST(`${DEFINITION}/members`, { ...ofFlow(SCRATCH), body: { text, version: null } })),
  });
  // The folders of the last path must not be taken for those of this one.
  if (text !== wanted) return <div className="loading" />;
  return <Loaded query={found}>{({ members }) => <Choices form={form} kind={kind} names={members} />}</Loaded>;
}

export function Source({ form, name }: { form: Form; name: string }) {
  const kind = kindOf(form);
  const all = useConnections().data ?? [];
  // The server also lists a lake that has no connection, under a name that a flow cannot refer to.
  const usable = (of: Kind) =>
    all.filter(
      (each) => of.connections.includes(each.type) && !(each.is_lake_default && /^lake( storage)?$/.test(each.name)),
    );
  const isOptional = kind.key === "files" || kind.key === "kinesis";
  const connection = textOf(form.from.connection);
  const connect = (chosen: string) => form.set([["from", "connection"], chosen || undefined]);

  function change(next: Kind) {
    const first = next.key === "files" ? undefined : usable(next)[0]?.name;
    const table = textOf(form.to.table);
    form.set(
      [["from"], { [next.key]: null, connection: first }],
      [["to"], { table: (table === usualTable(name, kind) ? usualTable(name, next) : table) || null }],
    );
  }

  return (
    <Card title="Source">
      <div className="stack padded">
        <div className="segments" role="group" aria-label="Kind of source">
          {KINDS.map((each) => (
            <button key={each.key} aria-pressed={each === kind} onClick={() => change(each)}>
              {each.title}
            </button>
          ))}
        </div>
        {kind.connections.length > 0 && (
          <div className="row fields">
            <label className="field">
              Connection
              <select value={connection} onChange={(event) => connect(event.target.value)}>
                <option value="">{isOptional ? "None, or the standard credentials" : "Choose one"}</option>
                {usable(kind).map((each) => (
                  <option key={each.name}>{each.name}</option>
                ))}
              </select>
            </label>
            <AddConnection key={kind.key} types={kind.connections} onAdded={connect} />
          </div>
        )}
        <label className="field">
          {kind.thing}
          <input
            value={[form.from[kind.key]].flat().map(textOf).join(",")}
            onChange={({ target: { value } }) =>
              form.set([["from", kind.key], kind.isDatabase && value.includes(",") ? value.split(",") : value || null])
            }
            autoComplete="off"
            spellCheck={false}
          />
          <small>{kind.hint}</small>
        </label>
        {kind.key === "flow" && <OtherFlows form={form} kind={kind} />}
        {kind.family && (isOptional || connection) && (
          <Browse key={kind.key} form={form} kind={kind} family={kind.family} />
        )}
      </div>
    </Card>
  );
}
