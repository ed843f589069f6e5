import { yaml } from "@codemirror/lang-yaml";
import { useMutation } from "@tanstack/react-query";
import { useState } from "react";
import { useLocation } from "wouter";
import { answer, api, DEFINITION, exactAnswer, ofFlow, type Schemas } from "../api/client";
import { queries } from "../api/queries";
import { flowLink } from "../links";
import { CodeArea, type Mark } from "../ui/CodeArea";
import { useKept } from "../ui/kept";
import { Card } from "../ui/layout";
import { OfDraft } from "../ui/Prose";
import { Failure } from "../ui/Status";
import { announce } from "../ui/Toast";
import { completeFlow, type Columns } from "./completion";
import { Confirm, type Afterwards } from "./Confirm";
import { drafts, type Draft } from "./drafts";
import { Findings, Preview } from "./Results";

const YAML = yaml();

type Step = "check" | "preview" | "apply";

interface Tried {
  findings: Schemas["Findings"];
  preview?: Schemas["Preview"];
}

/** Runs the command that the user chose when confirming the plan. */
async function runAfterwards(flow: string, afterwards: Afterwards) {
  if (afterwards === "nothing") return;
  const query = { cascade: true, force: afterwards === "reset by force" };
  const params = { path: { flow }, query };
  await answer(
    afterwards === "switch"
      ? api.POST("/api/v1/flows/{flow}/switch", ofFlow(flow))
      : api.POST("/api/v1/flows/{flow}/reset", { params }),
  );
}

const marksOf = ({ errors, warnings }: Schemas["Findings"]): Mark[] => [
  ...errors.map((each) => ({ ...each, severity: "error" as const })),
  ...warnings.map((each) => ({ ...each, severity: "warning" as const })),
];

interface Props {
  name: string;
  /** Its `version` is null for a flow that does not exist yet. */
  stored: Draft;
  columns: Columns;
  onApplied?: () => void;
}

export function Editor({ name, stored, columns, onApplied }: Props) {
  const [, navigate] = useLocation();
  const isNew = stored.version === null;
  const key = isNew ? "" : name;
  const edited = useKept(drafts, key);
  const draft = edited ?? stored;
  const [asksToConfirm, setAsksToConfirm] = useState(false);

  async function apply(sent: Draft, afterwards: Afterwards = "nothing") {
    const findings = await answer(api.PUT(DEFINITION, { ...ofFlow(name), body: sent }));
    if (!findings.ok) return findings;
    // What was typed meanwhile stays, as a draft of the text that is now stored.
    const now = await answer(api.GET(DEFINITION, ofFlow(name)));
    const { text } = drafts.get(key) ?? sent;
    queries.setQueryData(["definition", name], now);
    drafts.set(key, undefined);
    if (text !== sent.text) drafts.set(name, { text, version: now.version });
    await runAfterwards(name, afterwards).finally(() => void queries.invalidateQueries());
    announce(`Applied ${name}, and wrote it to freshet.yaml.`);
    onApplied?.();
    if (isNew) navigate(flowLink(name));
    return findings;
  }

  async function attempt(step: Step, body: Draft): Promise<Tried> {
    const request = { ...ofFlow(name), body };
    const findings = await answer(api.POST(`${DEFINITION}/check`, request));
    if (step === "apply" && findings.needs_confirming) setAsksToConfirm(true);
    else if (step === "apply" && findings.ok) return { findings: await apply({ ...body, confirmed: true }) };
    if (step !== "preview" || !findings.ok) return { findings };
    return { findings, preview: await exactAnswer(api.POST(`${DEFINITION}/preview`, { ...request, parseAs: "text" })) };
  }

  const tried = useMutation({ mutationFn: ({ step, body }: { step: Step; body: Draft }) => attempt(step, body) });
  // A verdict holds only for the text that it was given.
  const isCurrent = tried.variables?.body.text === draft.text;
  const result = isCurrent ? tried.data : undefined;

  function discard() {
    drafts.set(key, undefined);
    tried.reset();
    void queries.invalidateQueries({ queryKey: ["definition", name] });
  }

  const start = (step: Step) => {
    if (name !== "" && !tried.isPending) tried.mutate({ step, body: draft });
  };
  const isUnapplied = edited !== undefined || isNew;
  const button = (step: Step, label: string, isPossible = true) => (
    <button
      className={step === "apply" ? "primary" : undefined}
      disabled={name === "" || !isPossible}
      aria-busy={tried.isPending && tried.variables.step === step}
      onClick={() => start(step)}
    >
      {label}
    </button>
  );
  const actions = (
    <>
      {edited && (
        <button className="plain" onClick={discard}>
          Discard
        </button>
      )}
      {button("check", "Check")}
      {button("preview", "Preview")}
      {button("apply", "Apply", isUnapplied)}
    </>
  );
  return (
    <OfDraft value>
      <Card
        title="Definition"
        note={name === "" ? "It needs a name first" : isUnapplied ? "Not applied yet" : "In freshet.yaml"}
        actions={actions}
      >
        <CodeArea
          label="Definition of the flow"
          value={draft.text}
          language={YAML}
          complete={(context) => completeFlow(context, columns)}
          leastLines={12}
          marks={result && marksOf(result.findings)}
          onChange={(text) => drafts.set(key, text === stored.text ? undefined : { ...draft, text })}
          onRun={() => start("preview")}
        />
      </Card>
      {isCurrent && <Failure error={tried.error} />}
      {result && <Findings findings={result.findings} />}
      {result?.preview && <Preview key={tried.submittedAt} preview={result.preview} />}
      {asksToConfirm && tried.data && (
        <Confirm
          name={name}
          findings={tried.data.findings}
          apply={async (afterwards) => {
            const { errors } = await apply({ ...tried.variables.body, confirmed: true }, afterwards);
            if (errors[0]) throw new Error(errors[0].message);
            setAsksToConfirm(false);
            tried.reset();
          }}
          onClose={() => setAsksToConfirm(false)}
        />
      )}
    </OfDraft>
  );
}
