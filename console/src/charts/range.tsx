import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { createContext, use } from "react";
import { useSearchParams } from "wouter";
import { moment } from "../format";

const PRESETS: Record<string, number> = { "5m": 300, "15m": 900, "1h": 3600, "6h": 21600, "24h": 86400, "7d": 604800 };

export interface Range {
  since: string;
  until?: string;
}

/** The range that is shown until another is chosen. */
export const UsualRange = createContext("15m");

/** The shortest preset that holds 50 syncs. */
export const rangeFor = (everySeconds: number) =>
  Object.keys(PRESETS).find((name) => (PRESETS[name] ?? 0) >= 50 * everySeconds) ?? "7d";

/** The charts' time range. It is kept in the address, so a link shows what its sender saw. */
export function useRange(): [Range, (range: Range) => void] {
  const [search, setSearch] = useSearchParams();
  const usual = use(UsualRange);
  const range = { since: search.get("since") ?? usual, until: search.get("until") ?? undefined };
  return [range, ({ since, until }) => setSearch(until ? { since, until } : { since })];
}

/** Loads history for the chosen range. A range that ends now is refreshed, a long one less often than a short one. */
export function useHistory<T>(key: unknown[], load: (range: Range) => Promise<T>) {
  const [range] = useRange();
  return useQuery({
    queryKey: [...key, range],
    queryFn: () => load(range),
    refetchInterval: !range.until && (/m$|^1h$/.test(range.since) ? 3000 : 30_000),
    placeholderData: keepPreviousData,
  });
}

export function RangePicker() {
  const [{ since, until }, setRange] = useRange();
  const isTime = (text?: string): text is string => !Number.isNaN(Date.parse(text ?? ""));
  return (
    <div className="row between">
      <div className="segments" role="group" aria-label="Time range">
        {Object.keys(PRESETS).map((preset) => (
          <button key={preset} aria-pressed={since === preset} onClick={() => setRange({ since: preset })}>
            {preset}
          </button>
        ))}
      </div>
      <span className="note minor">
        {isTime(since) && isTime(until) ? `${moment(since)} to ${moment(until)}` : "Drag across a chart to zoom in"}
      </span>
    </div>
  );
}
