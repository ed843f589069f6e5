import { Plus } from "lucide-react";
import { useState } from "react";
import { answer, api } from "../api/client";
import { formsOf, sections } from "../editor/options";
import { AdminOnly, useAction } from "../ui/actions";
import { field, FormDialog } from "../ui/Dialog";
import { Prose } from "../ui/Prose";

// The keys of each kind, of which the first names it.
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

interface Props {
  section: keyof typeof SECTIONS;
}

function Form({ section, onClose }: Props & { onClose: () => void }) {
  const { thing, route, kinds } = SECTIONS[section];
  const [keys, setKeys] = useState<readonly string[]>(kinds[0]);
  const options = formsOf(sections[section])[0]?.properties;
  const add = useAction(async (filled: FormData) => {
    const entries = keys.map((name) => [name, field(filled, name)] as const);
    await answer(api.POST(route, { body: Object.fromEntries(entries.filter(([, value]) => value !== "")) }));
    return `Added the ${thing}.`;
  });
  return (
    <FormDialog label={`Add a ${thing}`} verb="Add" action={add} onClose={onClose}>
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
