import { useState } from "react";
import type { Schemas } from "../api/client";
import { REASON } from "../flow/columns";
import { count } from "../format";
import { Card } from "../ui/layout";
import { Prose } from "../ui/Prose";
import { Rows } from "../ui/Rows";
import { Notice, type Tone } from "../ui/Status";
import { Table } from "../ui/Table";
import { Plan } from "./Plan";

export function Findings({ findings }: { findings: Schemas["Findings"] }) {
  const notices = (tone: Tone, list: Schemas["Finding"][]) =>
    list.map(({ line, message }, index) => (
      <Notice key={index} tone={tone}>
        <p className="message">
          {line !== null && <b>Line {line}: </b>}
          <Prose text={message} />
        </p>
      </Notice>
    ));
  return (
    <>
      {findings.ok && !findings.needs_confirming && findings.warnings.length === 0 && (
        <Notice tone="good">The check found no errors.</Notice>
      )}
      {notices("bad", findings.errors)}
      {notices("warn", findings.warnings)}
      {findings.plan?.some(({ effect }) => effect !== "none") && (
        <Card title="Plan" note="What Apply would do to the tables">
          <Plan plan={findings.plan} />
        </Card>
      )}
    </>
  );
}

export function Preview({ preview: { steps, invalid } }: { preview: Schemas["Preview"] }) {
  const [chosen, setChosen] = useState(steps.length - 1);
  const rows = steps[chosen]?.rows ?? [];
  const names = Object.keys(rows[0] ?? {});
  return (
    <>
      <Card title="Preview" note="Rows after each step. Nothing is written">
        <div className="padded">
          <div className="segments" role="group" aria-label="Step">
            {steps.map((step, index) => (
              <button key={index} aria-pressed={index === chosen} onClick={() => setChosen(index)}>
                {step.step} <b>{count(step.count)}</b>
              </button>
            ))}
          </div>
        </div>
        <Rows columns={names.map((name) => ({ name }))} rows={rows.map((row) => names.map((name) => row[name]))} />
      </Card>
      {invalid.length > 0 && (
        <Card title="Invalid records">
          <Table rows={invalid} columns={REASON} empty="" />
        </Card>
      )}
    </>
  );
}
