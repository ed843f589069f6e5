// The kinds of source that the form offers, by their key in `from`.
import type { Form } from "./form";

export interface Kind {
  key: string;
  title: string;
  /** The label of the field for its value, such as "Topic". */
  thing: string;
  hint: string;
  /** The types of connection that it reads through. */
  connections: string[];
  /** The form lists the folders, topics or tables to choose from by asking for the members of this family of flows. */
  family?: (value: string) => { value: string; placeholder: string };
  isDatabase?: boolean;
}

export const withSlash = (path: string) => (path.endsWith("/") ? path : `${path || "."}/`);

const database = (key: string, title: string): Kind => ({
  key,
  title,
  thing: "Tables",
  hint: "Each is copied into a table of its own, with its columns and key, and then followed.",
  connections: [key],
  family: () => ({ value: "*", placeholder: "{schema}_{table}" }),
  isDatabase: true,
});

const FILES: Kind = {
  key: "files",
  title: "Files",
  thing: "Folder",
  hint: "On the server, or s3://, gs:// or abfs://.",
  connections: ["aws", "gcs", "azure"],
  family: (path) => ({ value: `${withSlash(path)}{folder}`, placeholder: "{folder}" }),
};

export const KINDS: Kind[] = [
  FILES,
  {
    key: "kafka",
    title: "Kafka",
    thing: "Topic",
    hint: "It is read from its beginning.",
    connections: ["kafka"],
    family: () => ({ value: "*", placeholder: "{topic}" }),
  },
  { key: "kinesis", title: "Kinesis", thing: "Stream", hint: "It is read from its beginning.", connections: ["aws"] },
  database("postgres", "PostgreSQL"),
  database("mysql", "MySQL"),
  { key: "flow", title: "Another flow", thing: "Flow", hint: "The rows of its table.", connections: [] },
];

export const kindOf = ({ from }: Form) => KINDS.find(({ key }) => key in from) ?? FILES;

/** The table that a flow of that name gets until another is chosen. */
export function usualTable(name: string, kind: Kind) {
  const plain = name.trim().toLowerCase().replace(/\W+/g, "_");
  return plain && (kind.isDatabase ? `${plain}.{table}` : `main.${plain}`);
}
