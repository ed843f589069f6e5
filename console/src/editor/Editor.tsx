import { useMutation, useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { useLocation } from "wouter";
import { answer, api, exactAnswer, ofFlow, type Flow, type Schemas } from "../api/client";
import { queries, useIsAdmin } from "../api/queries";
import { flowLink } from "../links";
import { announce, useAction } from "../ui/actions";
import { CodeArea } from "../ui/CodeArea";
import { FormDialog } from "../ui/Dialog";
import { Card, Empty, Loaded, Page } from "../ui/layout";
import { Failure } from "../ui/Status";
import { Reference } from "./Reference";
import { Findings, Preview } from "./Results";

const DEFINITION = "/api/v1/flows/{flow}/definition";

const TEMPLATE = `from:
  files: ./inbox
every: 1m
to:
  table: main.events
`;

type Draft = Schemas["Draft"];
type Step = "check" | "preview" | "apply";

interface Tried {
  findings: Schemas["Findings"];
  preview?: Schemas["Preview"];
}

/** Drafts outlast a visit to another page, though not a reload. A new flow's is under "". */
const drafts = new Map<string, Draft>();
addEventListener("beforeunload", (event) => {
  if (drafts.size > 0) event.preventDefault();
});

async function attempt(step: Step, name: string, body: Draft): Promise<Tried> {
  const request = { ...ofFlow(name), body };
  if (step === "apply") return { findings: await answer(api.PUT(DEFINITION, request)) };
  const findings = await answer(api.POST(`${DEFINITION}/check`, request));
  if (step === "check" || !findings.ok) return { findings };
  return { findings, preview: await exactAnswer(api.POST(`${DEFINITION}/preview`, { ...request, parseAs: "text" })) };
}

/** `stored.version` is null for a flow that does not exist yet. */
function Editor({ name, stored }: { name: string; stored: Draft }) {
  const [, navigate] = useLocation();
  const key = stored.version === null ? "" : name;
  // A draft keeps the version that it began from, so that the server can refuse to overwrite another's change.
  const [edited, setEdited] = useState(drafts.get(key));
  const draft = edited ?? stored;
  const isUnapplied = edited !== undefined || stored.version === null;
  function keep(next: Draft | undefined) {
    if (next) drafts.set(key, next);
    else drafts.delete(key);
    setEdited(next);
  }
  const { mutate, reset, data, error, isPending, variables, submittedAt } = useMutation({
    mutationFn: (step: Step) => attempt(step, name, draft),
    async onSuccess({ findings }, step) {
      if (step !== "apply" || !findings.ok) return;
      await queries.invalidateQueries();
      keep(undefined);
      announce(`Applied ${name}, and wrote it to freshet.yaml.`);
      if (stored.version === null) navigate(flowLink(name));
    },
  });
  const button = (step: Step, label: string, isPossible = true) => (
    <button
      className={step === "apply" ? "primary" : undefined}
      disabled={name === "" || !isPossible}
      aria-busy={isPending && variables === step}
      onClick={isPending ? undefined : () => mutate(step)}
    >
      {label}
    </button>
  );
  const actions = (
    <>
      {edited && (
        <button
          className="plain"
          onClick={() => {
            keep(undefined);
            reset();
          }}
        >
          Discard
        </button>
      )}
      {button("check", "Check")}
      {button("preview", "Preview")}
      {button("apply", "Apply", isUnapplied)}
    </>
  );
  return (
    <div className="beside">
      <div className="stack">
        <Card
          title="Definition"
          note={name === "" ? "It needs a name first" : isUnapplied ? "Not applied yet" : "In freshet.yaml"}
          actions={actions}
        >
          <CodeArea
            label="Definition of the flow"
            value={draft.text}
            leastLines={12}
            badLines={data?.findings.errors.map(({ line }) => line)}
            onChange={(text) => keep(text === stored.text ? undefined : { ...draft, text })}
            onRun={() => mutate("preview")}
          />
        </Card>
        <Failure error={error} />
        {data && <Findings findings={data.findings} />}
        {data?.preview && <Preview key={submittedAt} preview={data.preview} />}
      </div>
      <Reference />
    </div>
  );
}

function Remove({ flow, onClose }: { flow: Flow; onClose: () => void }) {
  const [, navigate] = useLocation();
  const remove = useAction<FormData>(async () => {
    await answer(api.DELETE(DEFINITION, ofFlow(flow.name)));
    drafts.delete(flow.name);
    navigate("/");
    return `Removed ${flow.name}.`;
  });
  return (
    <FormDialog label={`Remove ${flow.name}?`} verb="Remove" isDangerous action={remove} onClose={onClose}>
      <p>
        The flow stops, and is taken out of freshet.yaml. The table <b>{flow.table}</b> stays, with its checkpoint.
      </p>
    </FormDialog>
  );
}

export function EditFlow({ flow }: { flow: Flow }) {
  const [asksToRemove, setAsksToRemove] = useState(false);
  const definition = useQuery({
    queryKey: ["definition", flow.name],
    queryFn: () => answer(api.GET(DEFINITION, ofFlow(flow.name))),
    gcTime: 0,
  });
  return (
    <>
      <Loaded query={definition}>{(stored) => <Editor name={flow.name} stored={stored} />}</Loaded>
      <div className="row">
        <button onClick={() => setAsksToRemove(true)}>Remove this flow…</button>
      </div>
      {asksToRemove && <Remove flow={flow} onClose={() => setAsksToRemove(false)} />}
    </>
  );
}

export function NewFlow() {
  const [name, setName] = useState("");
  return (
    <Page title="New flow" parent={["Pipeline", "/"]}>
      {useIsAdmin() ? (
        <>
          <div className="row">
            <label className="field">
              Name
              <input value={name} onChange={(event) => setName(event.target.value)} size={32} autoFocus />
            </label>
          </div>
          <Editor name={name.trim()} stored={{ text: TEMPLATE, version: null }} />
        </>
      ) : (
        <Empty>Making a flow takes an admin token.</Empty>
      )}
    </Page>
  );
}
