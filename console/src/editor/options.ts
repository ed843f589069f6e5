// The options of freshet.yaml, as the program itself declares them.
import project from "../../../docs/freshet.schema.json";

export interface Option {
  description?: string;
  properties?: Record<string, Option>;
  additionalProperties?: Option | false;
  items?: Option;
  anyOf?: Option[];
}

export const sections = (project as unknown as Required<Option>).properties;

/** The maps of known keys that a value may be, or be a list or a map of. */
export function formsOf(option: Option | false | undefined): Option[] {
  if (!option) return [];
  if (option.properties) return [option];
  return [option.items, option.additionalProperties, ...(option.anyOf ?? [])].flatMap(formsOf);
}
