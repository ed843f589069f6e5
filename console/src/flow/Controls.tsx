import { Ellipsis, Pause, Play, RefreshCw, RotateCcw } from "lucide-react";
import { createElement } from "react";
import type { Flow } from "../api/client";
import { capitalized } from "../format";
import { ActionButton, AdminOnly } from "../ui/actions";
import { useAddressState } from "../ui/address";
import { COMMANDS, countsText, post, resume, withWarnings } from "./commands";

/** The open dialog is in the address, so that advice can link to it. */
export function Controls({ flow }: { flow: Flow }) {
  const [search, keep] = useAddressState();
  const asked = COMMANDS.get(search.get("do") ?? "");
  const ask = (command: string | null) => keep("do", [command]);
  const takesFiles = flow.kind === "source" && !flow.members;
  const further = ["rewind", ...(takesFiles ? ["backfill"] : []), ...(flow.members ? [] : ["erase"])];
  return (
    <AdminOnly>
      {flow.status === "paused" ? (
        <ActionButton icon={Play} act={() => resume(flow)}>
          Resume
        </ActionButton>
      ) : (
        <ActionButton
          icon={Pause}
          act={() => post(flow, "pause").then((outcome) => withWarnings(`Paused ${flow.name}.`, outcome))}
        >
          Pause
        </ActionButton>
      )}
      <ActionButton icon={RefreshCw} act={() => post(flow, "sync").then(countsText)}>
        Sync now
      </ActionButton>
      <button onClick={() => ask("reset")}>
        <RotateCcw />
        Reset…
      </button>
      <details className="menu">
        <summary className="button" aria-label="More commands">
          <Ellipsis />
        </summary>
        <div onClick={(event) => event.currentTarget.closest("details")?.removeAttribute("open")}>
          {further.map((command) => (
            <button key={command} onClick={() => ask(command)}>
              {capitalized(command)}…
            </button>
          ))}
        </div>
      </details>
      {asked && createElement(asked, { flow, onClose: () => ask(null) })}
    </AdminOnly>
  );
}
