// Adding, changing and removing a destination: a receiver of notifications, or a report of metrics.
import { Pencil, Plus, Trash2 } from "lucide-react";
import { useState } from "react";
import { answer, api, type Schemas } from "../api/client";
import { formsOf, sections } from "../editor/options";
import { AdminOnly, useAction } from "../ui/actions";
import { filledFields, FormDialog } from "../ui/Dialog";
import { Prose } from "../ui/Prose";

// By section of freshet.yaml. Each of `kinds` lists the keys of one kind, and its first key is also the kind's name.
const SECTIONS = {
  notify: {
    thing: "receiver",
    route: "/api/v1/notifications",
    kinds: [["webhook"], ["slack"], ["email", "smtp", "from", "username", "password"]],
  },
  reports: {
    thing: "report",
    route: "/api/v1/reports",
    kinds: [
      ["statsd", "every"],
      ["otlp", "every"],
      ["influxdb", "token", "every"],
      ["cloudwatch", "connection", "every"],
    ],
  },
} as const;

export type Destination = Schemas["Receiver"] | Schemas["Report"];

interface Props {
  section: keyof typeof SECTIONS;
}

/** Adds a destination, or changes the one that is given as `replaced`. */
function Form({ section, replaced, onClose }: Props & { replaced?: Destination; onClose: () => void }) {
  const { thing, route, kinds } = SECTIONS[section];
  const [keys, setKeys] = useState<readonly string[]>(kinds.find(([first]) => first === replaced?.type) ?? kinds[0]);
  const options = formsOf(sections[section])[0]?.properties;
  const add = useAction(async (form: FormData) => {
    const body = filledFields(form, keys);
    if (replaced) await answer(api.PUT(`${route}/{index}`, { params: { path: { index: replaced.index } }, body }));
    else await answer(api.POST(route, { body }));
    return `${replaced ? "Changed" : "Added"} the ${thing}.`;
  });
  return (
    <FormDialog
      label={replaced ? `Change the ${thing}` : `Add a ${thing}`}
      verb={replaced ? "Save" : "Add"}
      action={add}
      onClose={onClose}
    >
      {replaced && (
        <p>
          This replaces all settings of <b>{replaced.target}</b>. They are not shown, as they may hold secrets.
        </p>
      )}
      <div className="segments" role="group" aria-label="Kind">
        {kinds.map((each) => (
          <button key={each[0]} type="button" aria-pressed={each === keys} onClick={() => setKeys(each)}>
            {each[0]}
          </button>
        ))}
      </div>
      {keys.map((name, index) => (
        <label key={name} className="field">
          {name}
          <input
            name={name}
            type={/password|token/.test(name) ? "password" : "text"}
            required={index === 0}
            autoComplete="off"
          />
          <small>
            <Prose text={options?.[name]?.description?.replace(/ ?Write it as `\$\{NAME\}`\./, "") ?? ""} />
          </small>
        </label>
      ))}
      <small>
        This goes into freshet.yaml as you type it. To read a secret from <code>{"${NAME}"}</code>, edit that file.
      </small>
    </FormDialog>
  );
}

function Remove({ section, destination, onClose }: Props & { destination: Destination; onClose: () => void }) {
  const { thing, route } = SECTIONS[section];
  const remove = useAction<FormData>(async () => {
    await answer(api.DELETE(`${route}/{index}`, { params: { path: { index: destination.index } } }));
    return `Removed the ${thing}.`;
  });
  return (
    <FormDialog label={`Remove the ${thing}?`} verb="Remove" isDangerous action={remove} onClose={onClose}>
      <p>
        <b>{destination.target}</b> is taken out of freshet.yaml, and gets nothing more.
      </p>
    </FormDialog>
  );
}

export function ChangeDestination({ section, destination }: Props & { destination: Destination }) {
  const [asked, setAsked] = useState<"change" | "remove" | null>(null);
  const close = () => setAsked(null);
  return (
    <AdminOnly>
      <button className="plain" aria-label={`Change ${destination.target}`} onClick={() => setAsked("change")}>
        <Pencil />
      </button>
      <button className="plain" aria-label={`Remove ${destination.target}`} onClick={() => setAsked("remove")}>
        <Trash2 />
      </button>
      {asked === "change" && <Form section={section} replaced={destination} onClose={close} />}
      {asked === "remove" && <Remove section={section} destination={destination} onClose={close} />}
    </AdminOnly>
  );
}

export function AddDestination({ section }: Props) {
  const [isOpen, setOpen] = useState(false);
  return (
    <AdminOnly>
      <button onClick={() => setOpen(true)}>
        <Plus />
        Add a {SECTIONS[section].thing}
      </button>
      {isOpen && <Form section={section} onClose={() => setOpen(false)} />}
    </AdminOnly>
  );
}
