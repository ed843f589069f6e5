import { Pause, Play, RefreshCw, RotateCcw } from "lucide-react";
import { useState } from "react";
import { answer, api, ofFlow, type Flow } from "../api/client";
import { ActionButton, AdminOnly, told, useAction } from "../ui/actions";
import { FormDialog } from "../ui/Dialog";

function Reset({ flow, onClose }: { flow: Flow; onClose: () => void }) {
  const reset = useAction(async (form: FormData) => {
    const params = { path: { flow: flow.name }, query: { force: form.has("force") } };
    const outcome = await answer(api.POST("/api/v1/flows/{flow}/reset", { params }));
    return `The flow is reset. ${told(outcome)}`;
  });
  return (
    <FormDialog label={`Reset ${flow.name}?`} verb="Reset" isDangerous action={reset} onClose={onClose}>
      <p>
        The flow reads its source again from the start, and replaces the rows of <b>{flow.table}</b>. Readers see the
        old rows until the new ones have caught up. A savepoint is taken first.
      </p>
      {flow.readers.length > 0 && <p>These flows will need a reset of their own: {flow.readers.join(", ")}.</p>}
      <label className="row">
        <input type="checkbox" name="force" />
        Even if the source no longer holds all that the table does
      </label>
    </FormDialog>
  );
}

export function Controls({ flow }: { flow: Flow }) {
  const [asksToReset, setAsksToReset] = useState(false);
  const post = (command: "pause" | "resume" | "sync") =>
    answer(api.POST(`/api/v1/flows/{flow}/${command}`, ofFlow(flow.name)));
  return (
    <AdminOnly>
      {flow.status === "paused" ? (
        <ActionButton icon={Play} act={() => post("resume").then(() => `Resumed ${flow.name}.`)}>
          Resume
        </ActionButton>
      ) : (
        <ActionButton icon={Pause} act={() => post("pause").then(() => `Paused ${flow.name}.`)}>
          Pause
        </ActionButton>
      )}
      <ActionButton icon={RefreshCw} act={() => post("sync").then(told)}>
        Sync now
      </ActionButton>
      <button onClick={() => setAsksToReset(true)}>
        <RotateCcw />
        Reset…
      </button>
      {asksToReset && <Reset flow={flow} onClose={() => setAsksToReset(false)} />}
    </AdminOnly>
  );
}
