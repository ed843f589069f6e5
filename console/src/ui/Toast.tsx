// The message in the corner that says how an action has ended.
import { X } from "lucide-react";
import { Kept, useKept } from "./kept";
import { Prose } from "./Prose";
import { Notice, type Tone } from "./Status";

const message = new Kept<{ tone: Tone; text: string }>();

const dismiss = () => message.set("", undefined);

/** A success goes away by itself. */
export function announce(text: string) {
  const success = { tone: "good" as const, text };
  message.set("", success);
  setTimeout(() => {
    if (message.get("") === success) dismiss();
  }, 6000);
}

/** A failure stays until it is dismissed. */
export const announceFailure = (error: Error) => message.set("", { tone: "bad", text: error.message });

export function Toast() {
  const shown = useKept(message);
  return (
    <div className="toast" aria-live="polite">
      {shown && (
        <>
          <Notice tone={shown.tone}>
            <p className="message">
              <Prose text={shown.text} />
            </p>
          </Notice>
          <button className="plain" aria-label="Dismiss" onClick={dismiss}>
            <X />
          </button>
        </>
      )}
    </div>
  );
}
