// Numbers, times and names as text.

/** Stands for a value that is not known, which is never shown as zero. */
export const MISSING = "–";

export type Format = (value: number | null | undefined) => string;

const known =
  (format: (value: number) => string): Format =>
  (value) =>
    value === null || value === undefined ? MISSING : format(value);

const whole = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });
const short = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });

export const count = known((value) => whole.format(value));
export const compact = known((value) => short.format(value).replace("K", "k"));
export const rate = known((value) => `${compact(value)}/s`);
export const percent = known((value) => (value > 0 && value < 0.005 ? "<1%" : `${Math.round(value * 100)}%`));

export const bytes = known((value) => {
  const units = ["B", "KiB", "MiB", "GiB", "TiB", "PiB"];
  const power = Math.min(Math.floor(Math.log2(Math.max(value, 1)) / 10), units.length - 1);
  const scaled = value / 1024 ** power;
  return `${Number(scaled.toFixed(scaled < 10 && power > 0 ? 1 : 0))} ${units[power] ?? ""}`;
});

const SPANS = [
  ["d", 86400],
  ["h", 3600],
  ["m", 60],
  ["s", 1],
] as const;

export const duration = known((seconds) => {
  if (seconds > 0 && seconds < 1) return `${Number((seconds * 1000).toFixed(seconds < 0.01 ? 1 : 0))}ms`;
  if (seconds < 10) return `${Number(seconds.toFixed(1))}s`;
  const total = Math.round(seconds);
  const first = SPANS.findIndex(([, length]) => total >= length);
  return SPANS.slice(first, first + 2)
    .map(([unit, length], index) => [Math.floor((index ? total % (SPANS[first]?.[1] ?? 1) : total) / length), unit])
    .filter(([number]) => number !== 0)
    .map((part) => part.join(""))
    .join(" ");
});

/** Exactly, as freshet.yaml takes it. */
export function durationSetting(seconds: number): string {
  const span = SPANS.find(([, length]) => seconds % length === 0);
  return span ? `${seconds / span[1]}${span[0]}` : `${Math.round(seconds * 1000)}ms`;
}

const timeOfDay = new Intl.DateTimeFormat("en", { timeStyle: "medium", hourCycle: "h23" });
const dayOfYear = new Intl.DateTimeFormat("en", { month: "short", day: "numeric" });

/** In the browser's time zone, with the date unless that is today's. */
export function moment(time: string | number): string {
  const date = new Date(time);
  const isToday = date.toDateString() === new Date().toDateString();
  return isToday ? timeOfDay.format(date) : `${dayOfYear.format(date)}, ${timeOfDay.format(date)}`;
}

export const counted = (number: number, thing: string) => `${count(number)} ${thing}${number === 1 ? "" : "s"}`;

export const capitalized = (text: string) => text.charAt(0).toUpperCase() + text.slice(1);

const FIRST_WORDS =
  /^(a|all|an|another|cannot|cluster|connection|each|flow|give|in|it|its|name|no|not|nothing|one|only|some|that|the|there|this|trying|what|write) /;

/** With a capital, unless it may start with a name, which must stay as it is. */
export const sentence = (text: string) => (FIRST_WORDS.test(text) ? capitalized(text) : text);

/** `low_cost` as "Low cost". */
export const spoken = (name: string) => capitalized(name.replaceAll("_", " "));

export const sqlQuoted = (name: string) => `"${name.replaceAll('"', '""')}"`;

/** `shop.events` as `"shop"."events"`. */
export const sqlName = (table: string) => table.split(".").map(sqlQuoted).join(".");
