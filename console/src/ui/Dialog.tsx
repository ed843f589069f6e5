import type { UseMutationResult } from "@tanstack/react-query";
import type { MouseEvent, ReactNode } from "react";
import { Failure } from "./Status";

interface Props {
  label: string;
  className?: string;
  onClose: () => void;
  children: ReactNode;
}

const open = (dialog: HTMLDialogElement | null) => {
  dialog?.showModal();
  dialog?.querySelector<HTMLElement>("[data-first=true]")?.focus();
};

/** For a button in a dialog. */
export const closeDialog = (event: MouseEvent) => event.currentTarget.closest("dialog")?.close();

/** Open for as long as it is rendered. The browser keeps the focus inside, and gives it back on close(). */
export const Dialog = ({ label, className, onClose, children }: Props) => (
  <dialog
    ref={open}
    aria-label={label}
    className={className}
    onClose={onClose}
    onMouseDown={(event) => {
      if (event.target === event.currentTarget) event.currentTarget.close();
    }}
  >
    {children}
  </dialog>
);

interface FormProps extends Props {
  verb: string;
  isDangerous?: boolean;
  action: Pick<UseMutationResult<unknown, Error, FormData>, "mutate" | "isPending" | "error">;
}

/** Closes once its action has succeeded. */
export const FormDialog = ({ label, verb, isDangerous, action, onClose, children }: FormProps) => (
  <Dialog label={label} onClose={onClose}>
    <form
      className="stack"
      onSubmit={(event) => {
        event.preventDefault();
        const dialog = event.currentTarget.closest("dialog");
        action.mutate(new FormData(event.currentTarget), { onSuccess: () => dialog?.close() });
      }}
    >
      <h2>{label}</h2>
      {children}
      <Failure error={action.error} />
      <div className="row end">
        <button type="button" data-first={isDangerous} onClick={closeDialog}>
          Cancel
        </button>
        <button className={isDangerous ? "danger" : "primary"} disabled={action.isPending}>
          {verb}
        </button>
      </div>
    </form>
  </Dialog>
);

export function field(form: FormData, name: string): string {
  const value = form.get(name);
  return typeof value === "string" ? value.trim() : "";
}

/** The values of the named fields, without those that were left empty. */
export const filledFields = (form: FormData, names: readonly string[]) =>
  Object.fromEntries(names.map((name) => [name, field(form, name)] as const).filter(([, value]) => value !== ""));
