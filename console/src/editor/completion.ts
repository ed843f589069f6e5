// What the editors offer while one types.
import type { Completion, CompletionContext, CompletionResult } from "@codemirror/autocomplete";
import { sqlQuoted } from "../format";
import { choicesOf, exampleOf, keysOf, sections } from "./options";

export type Columns = () => Promise<Completion[]>;

/** A list of completions stays valid while what has been typed matches this. */
export const WORD = /^[\w.]*$/;

/** The word before the cursor. Null if none has been begun, unless the user has asked with Ctrl+Space. */
export function wordToComplete(context: CompletionContext) {
  const word = context.matchBefore(/[\w.]*/);
  return word && (word.text !== "" || context.explicit) ? word : null;
}

const indentOf = (line: string) => /^[\s-]*/.exec(line)?.[0].length ?? 0;

/** The keys of the lines above that the last line of `before` stands under. The text need not parse yet. */
function keysAbove(before: string) {
  const lines = before.split("\n");
  let indent = indentOf(lines.pop() ?? "");
  const keys: string[] = [];
  let isInText = false;
  for (const line of lines.toReversed()) {
    const [, key, value = ""] = /^[\s-]*([^\s:#]+):(.*)$/.exec(line) ?? [];
    if (key === undefined || indentOf(line) >= indent) continue;
    indent = indentOf(line);
    keys.unshift(key);
    isInText ||= /^\s*[|>]/.test(value);
  }
  return { keys, isInText };
}

/** The keys that are open at the end of `line`, and whether a further key may start there. */
function keysWithin(line: string) {
  const open: { key?: string; isList?: boolean }[] = [{}];
  for (const [token, key] of line.matchAll(/([\w.-]+):(?=\s)|[{}[\],]/g)) {
    const innermost = open.at(-1) ?? {};
    if (key !== undefined) innermost.key ??= key;
    else if (token === "{" || token === "[") open.push({ isList: token === "[" });
    else if (open.length > 1 && token === ",") innermost.key = undefined;
    else if (open.length > 1) open.pop();
  }
  const { key, isList } = open.at(-1) ?? {};
  return { keys: open.flatMap((each) => each.key ?? []), isAtKey: key === undefined && !isList };
}

/** The option that `keys` lead to. Names that users choose, such as a join's, are skipped. */
function optionAt(keys: string[]) {
  let option = sections.flows;
  const path: string[] = [];
  for (const key of keys) {
    const known = keysOf(option).get(key);
    if (!known) continue;
    option = known;
    path.push(key);
  }
  return { option, path };
}

export async function completeFlow(context: CompletionContext, columns: Columns): Promise<CompletionResult | null> {
  const word = wordToComplete(context);
  if (!word) return null;
  const before = context.state.sliceDoc(0, word.from);
  const above = keysAbove(before);
  const within = above.isInText ? { keys: [], isAtKey: false } : keysWithin(before.slice(before.lastIndexOf("\n") + 1));
  const { option, path } = optionAt([...above.keys, ...within.keys]);
  const keys = [...(within.isAtKey ? keysOf(option) : [])].map(([label, { description = "" }]) => ({
    label,
    apply: `${label}: `,
    info: `${description.replaceAll("`", "")}\n\n${exampleOf([...path, label]) ?? ""}`,
  }));
  const choices = choicesOf(option).map((label) => ({ label }));
  const options = keys.length > 0 ? keys : choices.length > 0 ? choices : path[0] === "from" ? [] : await columns();
  return { from: word.from, options, validFor: WORD };
}

/** Offers a column. Its name is inserted in quotes where SQL needs them. */
export const columnOption = ({ name, type }: { name: string; type: string | null }): Completion => ({
  label: name,
  detail: type ?? undefined,
  apply: /^[a-z_][\w.]*$/i.test(name) ? name : sqlQuoted(name),
});
