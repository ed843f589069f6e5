// A new flow's YAML, as the form reads and changes it. The text is the only state, so the two never disagree.
import { isCollection, parseDocument } from "yaml";
import type { Draft } from "../editor/drafts";

export const BLANK: Draft = { text: "from:\n  files:\nevery: 1m\nto:\n  table:\n", version: null };

/** The name under which a draft is asked about, before it has one of its own. */
export const SCRATCH = "console_draft";

type Section = Record<string, unknown>;

export interface Form {
  from: Section;
  to: Section;
  /** A value of `undefined` takes the key out. */
  set: (...changes: [path: string[], value: unknown][]) => void;
}

const sectionOf = (value: unknown) => (typeof value === "object" && value !== null ? (value as Section) : {});

export const textOf = (value: unknown) => (typeof value === "string" ? value : "");
export const listOf = (value: unknown) => [value].flat().map(textOf).filter(Boolean);

/** Null while the text does not parse. */
export function formOf(text: string, onChange: (text: string) => void): Form | null {
  const document = parseDocument(text);
  if (document.errors.length > 0 || !isCollection(document.contents)) return null;
  let flow: Section;
  try {
    flow = sectionOf(document.toJS());
  } catch {
    return null; // An alias without its anchor.
  }
  return {
    from: sectionOf(flow.from),
    to: sectionOf(flow.to),
    set(...changes) {
      for (const [path, value] of changes) {
        const [section = ""] = path;
        if (path.length > 1 && !isCollection(document.get(section))) document.set(section, document.createNode({}));
        if (value === undefined) document.deleteIn(path);
        else document.setIn(path, document.createNode(value, { flow: Array.isArray(value) }));
      }
      onChange(document.toString({ lineWidth: 0, nullStr: "", flowCollectionPadding: false }));
    },
  };
}

/** A draft that is only used to ask about the source `from`, and is never applied. JSON is YAML too. */
export const scratchDraft = (from: Section, table = "sample"): Draft => ({
  text: JSON.stringify({ from, to: { table: `${SCRATCH}.${table}` } }),
  version: null,
});
