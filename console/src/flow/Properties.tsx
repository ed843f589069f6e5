import { Pencil } from "lucide-react";
import { useState, type ReactNode } from "react";
import { flushSync } from "react-dom";
import { answer, api, ofFlow, type Flow, type Schemas } from "../api/client";
import { duration, durationSetting } from "../format";
import { clusterLink, connectionLink, flowLink } from "../links";
import { AdminOnly, useAction } from "../ui/actions";
import { field } from "../ui/Dialog";
import { Card, Facts, Links, When } from "../ui/layout";
import { Failure } from "../ui/Status";

interface SettingProps {
  flow: Flow;
  name: keyof Schemas["FlowSettings"];
  label: string;
  value: string;
  hint: string;
  children: ReactNode;
}

/** Shows `children`, or a field that changes the one key in freshet.yaml. */
function Setting({ flow, name, label, value, hint, children }: SettingProps) {
  const [isEdited, setEdited] = useState(false);
  const save = useAction(async (written: string) => {
    await answer(api.PATCH("/api/v1/flows/{flow}", { ...ofFlow(flow.name), body: { [name]: written || null } }));
    return `Changed the ${label}.`;
  });
  function close() {
    flushSync(() => setEdited(false));
    save.reset();
    document.getElementById(`edit-${name}`)?.focus();
  }
  if (!isEdited) {
    return (
      <span className="row">
        {children}
        <AdminOnly>
          <button id={`edit-${name}`} className="plain" aria-label={`Edit ${label}`} onClick={() => setEdited(true)}>
            <Pencil />
          </button>
        </AdminOnly>
      </span>
    );
  }
  return (
    <form
      className="stack tight"
      onKeyDown={(event) => {
        if (event.key === "Escape") close();
      }}
      onSubmit={(event) => {
        event.preventDefault();
        save.mutate(field(new FormData(event.currentTarget), name), { onSuccess: close });
      }}
    >
      <div className="row">
        <input name={name} aria-label={label} defaultValue={value} size={8} autoComplete="off" autoFocus />
        <button className="primary" disabled={save.isPending}>
          Save
        </button>
        <button type="button" onClick={close}>
          Cancel
        </button>
      </div>
      <small>{hint}</small>
      <Failure error={save.error} />
    </form>
  );
}

export function Properties({ flow }: { flow: Flow }) {
  const { every_seconds: every, delay_threshold: threshold, shards } = flow;
  return (
    <div className="columns">
      <Card title="Place in the pipeline">
        <Facts
          items={{
            Id: flow.id && <code>{flow.id}</code>,
            Source: flow.from.type !== "flow" && `${flow.from.type}: ${flow.from.name}`,
            Inputs: flow.inputs.length > 0 && <Links names={flow.inputs} link={flowLink} />,
            Joins: flow.joins.length > 0 && <Links names={flow.joins} link={flowLink} />,
            Target: `${flow.to.type}: ${flow.to.name}`,
            Key: flow.key.length > 0 && flow.key.join(", "),
            Feeds: <Links names={flow.readers} link={flowLink} />,
            Connections: <Links names={flow.connections} link={connectionLink} />,
            Cluster: <Links names={[flow.cluster]} link={clusterLink} />,
          }}
        />
      </Card>
      <Card title="Schedule">
        <Facts
          items={{
            Interval: (
              <Setting
                flow={flow}
                name="every"
                label="interval"
                value={durationSetting(every)}
                hint="Such as 10s or 5m."
              >
                {duration(every)}
              </Setting>
            ),
            "Delay threshold": (
              <Setting
                flow={flow}
                name="delay_threshold"
                label="delay threshold"
                value={String(threshold ?? "")}
                hint="A sync that outlasts this many intervals is a delay. Empty for off."
              >
                {threshold === null ? "Off" : `${threshold} × the interval (${duration(threshold * every)})`}
              </Setting>
            ),
            Shards: (
              <Setting
                flow={flow}
                name="shards"
                label="shards"
                value={String(shards ?? "auto")}
                hint="A number, or auto."
              >
                {shards ?? "auto"}
              </Setting>
            ),
            "Syncing since": flow.syncing_since !== null && <When time={flow.syncing_since} />,
            "Next sync": flow.syncing_since === null && <When time={flow.next_sync_at} />,
          }}
        />
      </Card>
    </div>
  );
}
