import { useMutation } from "@tanstack/react-query";
import type { LucideIcon } from "lucide-react";
import type { ReactNode } from "react";
import { queries, useIsAdmin } from "../api/queries";
import { announce, announceFailure } from "./Toast";

/** `act` changes something on the server, and returns what to tell the user. */
export function useAction<Input = void>(act: (input: Input) => Promise<string>) {
  return useMutation({
    mutationFn: act,
    onSuccess: announce,
    onSettled: () => void queries.invalidateQueries(),
  });
}

export const AdminOnly = ({ children }: { children: ReactNode }) => useIsAdmin() && children;

interface Props {
  icon: LucideIcon;
  act: () => Promise<string>;
  children: ReactNode;
}

export function ActionButton({ icon: Icon, act, children }: Props) {
  const { mutate, isPending } = useAction(act);
  return (
    <AdminOnly>
      <button
        aria-disabled={isPending}
        aria-busy={isPending}
        onClick={isPending ? undefined : () => mutate(undefined, { onError: announceFailure })}
      >
        <Icon />
        {children}
      </button>
    </AdminOnly>
  );
}
