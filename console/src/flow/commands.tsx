// The commands that change a flow's rows. Each dialog says what its command will do, and to which other flows.
import type { ReactNode } from "react";
import { answer, api, ofFlow, type Flow, type Schemas } from "../api/client";
import { useFlows } from "../api/queries";
import { count, counted } from "../format";
import { downstreamOf } from "../home/pipeline";
import { useAction } from "../ui/actions";
import { field, FormDialog } from "../ui/Dialog";

interface Props {
  flow: Flow;
  onClose: () => void;
}

const paramsOf = <Query extends object>(flow: Flow, query: Query) => ({
  params: { path: { flow: flow.name }, query },
});

/** For a route that declares no parameter but the flow. */
export const post = (flow: Flow, command: "pause" | "resume" | "sync" | "switch") =>
  answer(api.POST(`/api/v1/flows/{flow}/${command}`, ofFlow(flow.name)));

export const countsText = ({ read, written, quarantined }: Schemas["Outcome"]) =>
  read === 0
    ? "Nothing new to read."
    : `${counted(read, "record")} read: ${count(written)} written, ${count(quarantined)} quarantined.`;

export const withWarnings = (words: string, { warnings }: Schemas["Outcome"]) => [words, ...warnings].join("\n");

export const resume = (flow: Flow) => post(flow, "resume").then(() => `Resumed ${flow.name}.`);

const tableOf = (flow: Flow) => <b>{flow.members ? "each member's table" : flow.table}</b>;

/** Names the other flows that a command affects, after the words in `children`. */
function Affected({ flow, children }: { flow: Flow; children: ReactNode }) {
  const all = useFlows().data ?? [];
  const readers = downstreamOf(flow, all);
  const delivering = [flow, ...readers].filter(
    ({ to, key }) => !["table", "lookup"].includes(to.type) && key.length === 0,
  );
  const names = (flows: Flow[]) => flows.map(({ name }) => name).join(", ");
  return (
    <>
      {readers.length > 0 && (
        <p>
          {children}: {names(readers)}.
        </p>
      )}
      {delivering.length > 0 && <p>What was delivered by {names(delivering)} cannot be taken back.</p>}
    </>
  );
}

function Reset({ flow, onClose }: Props) {
  const reset = useAction(async (form: FormData) => {
    const query = { force: form.has("force"), cascade: form.has("cascade") };
    const outcome = await answer(api.POST("/api/v1/flows/{flow}/reset", paramsOf(flow, query)));
    return withWarnings(`The flow is reset. ${countsText(outcome)}`, outcome);
  });
  return (
    <FormDialog label={`Reset ${flow.name}?`} verb="Reset" isDangerous action={reset} onClose={onClose}>
      <p>
        The flow reads its source again from the start, and replaces the rows of {tableOf(flow)}. Readers see the old
        rows until the new ones have caught up. A savepoint is taken first.
      </p>
      <Affected flow={flow}>These flows are made from it, and may need a reset of their own</Affected>
      {(flow.readers.length > 0 || flow.members) && (
        <label className="row">
          <input type="checkbox" name="cascade" />
          Also reset all that reads it
        </label>
      )}
      <label className="row">
        <input type="checkbox" name="force" />
        Even if the source no longer holds all that the table does
      </label>
    </FormDialog>
  );
}

function Rewind({ flow, onClose }: Props) {
  const rewind = useAction(async (form: FormData) => {
    const outcome = await answer(api.POST("/api/v1/flows/{flow}/rewind", paramsOf(flow, { to: field(form, "to") })));
    return withWarnings(`The flow is rewound. ${countsText(outcome)}`, outcome);
  });
  return (
    <FormDialog label={`Rewind ${flow.name}?`} verb="Rewind" isDangerous action={rewind} onClose={onClose}>
      <label className="field">
        Back to
        <input name="to" required autoComplete="off" />
        <small>How long ago, such as 2h; a time, such as 2026-03-31T03:00:00Z; or a savepoint.</small>
      </label>
      <p>
        What the flow wrote to {tableOf(flow)} since then is taken back, and done again under its present definition.
      </p>
      <Affected flow={flow}>These flows follow</Affected>
    </FormDialog>
  );
}

function Backfill({ flow, onClose }: Props) {
  const backfill = useAction(async (form: FormData) => {
    const query = { source: field(form, "source") };
    const outcome = await answer(api.POST("/api/v1/flows/{flow}/backfill", paramsOf(flow, query)));
    return withWarnings(countsText(outcome), outcome);
  });
  return (
    <FormDialog label={`Backfill ${flow.name}`} verb="Backfill" action={backfill} onClose={onClose}>
      <label className="field">
        Files
        <input name="source" required autoComplete="off" />
        <small>A file or a folder: on the server, or s3://, gs:// or abfs://.</small>
      </label>
      <p>Each file goes through the flow's steps into {tableOf(flow)}, once. The flow's own syncs go on meanwhile.</p>
    </FormDialog>
  );
}

function Erase({ flow, onClose }: Props) {
  const erase = useAction(async (form: FormData) => {
    const value = field(form, "values").split("\n");
    const outcome = await answer(api.POST("/api/v1/flows/{flow}/erase", paramsOf(flow, { value })));
    return withWarnings(["The values are erased.", ...outcome.done].join("\n"), outcome);
  });
  return (
    <FormDialog label={`Erase rows of ${flow.name}?`} verb="Erase" isDangerous action={erase} onClose={onClose}>
      <label className="field">
        Values
        <textarea name="values" rows={3} placeholder="user_id=17" required spellCheck={false} />
        <small>One COLUMN=VALUE on each line. A row goes if it has any of them.</small>
      </label>
      <p>
        Those rows are removed from {tableOf(flow)} for good, with all its savepoints and earlier snapshots. This cannot
        be undone.
      </p>
      <Affected flow={flow}>The same is done to the flows that are made from it</Affected>
    </FormDialog>
  );
}

function Switch({ flow, onClose }: Props) {
  const change = useAction<FormData>(async () => `The flow is switched. ${countsText(await post(flow, "switch"))}`);
  return (
    <FormDialog label={`Switch ${flow.name}?`} verb="Switch" isDangerous action={change} onClose={onClose}>
      <p>
        The rows of {tableOf(flow)} stay, and the flow goes on from <b>{flow.from.name}</b>. Records that the old source
        had too are written twice.
      </p>
    </FormDialog>
  );
}

function Resume({ flow, onClose }: Props) {
  const action = useAction<FormData>(() => resume(flow));
  return (
    <FormDialog label={`Resume ${flow.name}?`} verb="Resume" action={action} onClose={onClose}>
      <p>The flow goes on from where it was paused.</p>
    </FormDialog>
  );
}

export const COMMANDS = new Map([
  ["reset", Reset],
  ["rewind", Rewind],
  ["backfill", Backfill],
  ["erase", Erase],
  ["switch", Switch],
  ["resume", Resume],
]);
