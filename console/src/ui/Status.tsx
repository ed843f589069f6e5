import {
  CircleCheck,
  CircleDashed,
  CirclePause,
  CircleX,
  Clock,
  Copy,
  TriangleAlert,
  type LucideIcon,
} from "lucide-react";
import type { ReactNode } from "react";
import type { Flow, Schemas } from "../api/client";
import { capitalized, percent } from "../format";
import { Prose } from "./Prose";

export type Tone = "good" | "warn" | "bad" | "quiet";

/** The worst comes first. */
export const STATUSES: Record<Schemas["Status"], { tone: Tone; icon: LucideIcon }> = {
  failed: { tone: "bad", icon: CircleX },
  delayed: { tone: "warn", icon: Clock },
  paused: { tone: "quiet", icon: CirclePause },
  running: { tone: "good", icon: CircleCheck },
};

const ORDER = Object.keys(STATUSES);

export const worstFirst = (a: Flow, b: Flow) => ORDER.indexOf(a.status) - ORDER.indexOf(b.status);

const ICONS: Record<Tone, LucideIcon> = { good: CircleCheck, warn: TriangleAlert, bad: CircleX, quiet: CircleDashed };

/** A state is told three ways: by shape, word and colour. */
export function Badge({ tone, icon, children }: { tone: Tone; icon?: LucideIcon; children: ReactNode }) {
  const Icon = icon ?? ICONS[tone];
  return (
    <span className={`badge ${tone}`}>
      <Icon />
      {children}
    </span>
  );
}

export const Status = ({ status }: { status: Schemas["Status"] }) => (
  <Badge {...STATUSES[status]}>{capitalized(status)}</Badge>
);

/** A flow that is `running` may still be getting nowhere. */
export function FlowStatus({ flow: { status, cause, origin, name, members, progress } }: { flow: Flow }) {
  const isOwn = status === "running" && (origin === name || members !== null);
  if (isOwn && cause === "stuck_input") return <Badge tone="warn">Stuck</Badge>;
  if (isOwn && cause === "copying") {
    return (
      <Badge tone="quiet" icon={Copy}>
        Copying{progress !== null && ` ${percent(progress)}`}
      </Badge>
    );
  }
  return isOwn && !["none", "waiting"].includes(cause) ? (
    <Badge tone="warn">Held up</Badge>
  ) : (
    <Status status={status} />
  );
}

export function Notice({ tone, title, children }: { tone: Tone; title?: ReactNode; children?: ReactNode }) {
  const Icon = ICONS[tone];
  return (
    <div className={`notice ${tone}`} role={tone === "bad" ? "alert" : "status"}>
      <Icon />
      <div>
        {title && <strong>{title}</strong>}
        {children}
      </div>
    </div>
  );
}

export const Failure = ({ error }: { error: Error | null }) =>
  error && (
    <Notice tone="bad">
      <p className="message">
        <Prose text={error.message} />
      </p>
    </Notice>
  );
