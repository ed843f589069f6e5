// The options of freshet.yaml, as the program itself declares them.
import project from "../../../docs/freshet.schema.json";
import examples from "./examples.json";

export interface Option {
  description?: string;
  properties?: Record<string, Option>;
  additionalProperties?: Option | false;
  enum?: string[];
  required?: string[];
  items?: Option;
  anyOf?: Option[];
}

export const sections = (project as unknown as Required<Option>).properties;

/** The forms of a value that are maps with known keys. For a list, or a map with free keys, those of its entries. */
export function formsOf(option: Option | false | undefined): Option[] {
  if (!option) return [];
  if (option.properties) return [option];
  return [option.items, option.additionalProperties, ...(option.anyOf ?? [])].flatMap(formsOf);
}

export const keysOf = (option: Option | undefined) =>
  new Map(formsOf(option).flatMap((form) => Object.entries(form.properties ?? {})));

export const choicesOf = (option: Option | undefined): string[] => [
  ...(option?.enum ?? []),
  ...[option?.items, ...(option?.anyOf ?? [])].flatMap((each) => (each ? choicesOf(each) : [])),
];

/** A flow's key as a line of YAML. `path` leads to it, without the names that users choose. */
export function exampleOf(path: string[]) {
  const own = path.length > 1 && path[0] === "members" ? path.slice(1) : path;
  const value = (examples as Record<string, string | undefined>)[own.join(".")];
  return value === undefined ? undefined : `${path.at(-1) ?? ""}: ${value}`;
}
