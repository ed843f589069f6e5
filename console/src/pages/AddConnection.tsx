import { Plus } from "lucide-react";
import { useState } from "react";
import { answer, api } from "../api/client";
import { choicesOf, formsOf, sections, type Option } from "../editor/options";
import { AdminOnly, useAction } from "../ui/actions";
import { field, filledFields, FormDialog } from "../ui/Dialog";
import { Prose } from "../ui/Prose";

const FORMS = new Map(formsOf(sections.connections).map((form) => [choicesOf(form.properties?.type)[0] ?? "", form]));

const isSecret = (key: string) =>
  /(password|secret|secret_key|account_key|token|credentials)$/.test(key) && key !== "vended_credentials";

/** Further fields of a Kafka connection, with their hints. They are librdkafka's, and go under `properties`. */
const SASL: Record<string, string> = {
  "security.protocol": "Such as `SASL_SSL`. Empty for a broker without TLS or a login.",
  "sasl.mechanism": "Such as `PLAIN` or `SCRAM-SHA-512`.",
  "sasl.username": "",
  "sasl.password": "",
};

// The form's field for the connection's name. The space keeps it apart from every key of a connection.
const NAME_FIELD = "its name";

const isOneValue = ({ properties, additionalProperties }: Option) => !properties && !additionalProperties;

interface Props {
  types?: string[];
  onAdded?: (name: string) => void;
}

function Input({ name, hint, isRequired }: { name: string; hint: string; isRequired?: boolean }) {
  const secret = isSecret(name);
  return (
    <label className="field">
      {name}
      <input
        name={name}
        required={isRequired}
        placeholder={secret ? "${NAME} or ${file:/run/secrets/name}" : undefined}
        pattern={secret ? "\\$\\{.+\\}" : undefined}
        autoComplete="off"
        spellCheck={false}
      />
      <small>
        <Prose text={hint} />
      </small>
    </label>
  );
}

function Form({ types = [...FORMS.keys()], onAdded, onClose }: Props & { onClose: () => void }) {
  const [type, setType] = useState(types[0] ?? "");
  const { properties = {}, required = [] } = FORMS.get(type) ?? {};
  const keys = Object.entries(properties).filter(([key, option]) => key !== "type" && isOneValue(option));
  const add = useAction(async (form: FormData) => {
    const sasl = filledFields(form, Object.keys(SASL));
    const body = {
      type,
      ...filledFields(
        form,
        keys.map(([key]) => key),
      ),
      ...(Object.keys(sasl).length > 0 && { properties: sasl }),
    };
    const connection = field(form, NAME_FIELD);
    await answer(api.PUT("/api/v1/connections/{connection}", { params: { path: { connection } }, body }));
    onAdded?.(connection);
    return `Added the connection ${connection}.`;
  });
  return (
    <FormDialog label="Add a connection" verb="Add" action={add} onClose={onClose}>
      <div className="columns tight">
        <label className="field">
          Call it
          <input name={NAME_FIELD} required autoComplete="off" />
        </label>
        <label className="field">
          Type
          <select value={type} onChange={(event) => setType(event.target.value)}>
            {types.map((each) => (
              <option key={each}>{each}</option>
            ))}
          </select>
        </label>
      </div>
      <small>
        A secret is never typed here. Put it in a variable of the server or in a file there, and refer to that as{" "}
        <code>{"${NAME}"}</code> or <code>{"${file:PATH}"}</code>.
      </small>
      {keys.map(([key, { description = "" }]) => (
        <Input key={`${type} ${key}`} name={key} hint={description} isRequired={required.includes(key)} />
      ))}
      {type === "kafka" && Object.entries(SASL).map(([key, hint]) => <Input key={key} name={key} hint={hint} />)}
    </FormDialog>
  );
}

export function AddConnection(props: Props) {
  const [isOpen, setOpen] = useState(false);
  return (
    <AdminOnly>
      <button onClick={() => setOpen(true)}>
        <Plus />
        Add a connection
      </button>
      {isOpen && <Form {...props} onClose={() => setOpen(false)} />}
    </AdminOnly>
  );
}
