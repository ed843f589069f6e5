// What the home page works out from the list of flows.
import type { Flow, Schemas } from "../api/client";

export const upstream = (flow: Pick<Flow, "inputs" | "joins">) => [...new Set([...flow.inputs, ...flow.joins])];

/** A flow that writes a table and feeds others is both a source and an output. */
const isBoth = (flow: Flow) => flow.kind !== "lookup" && flow.readers.length > 0;

export const LISTS = {
  Sources: (flow: Flow) => flow.kind === "source" || isBoth(flow),
  Outputs: (flow: Flow) => flow.kind === "output" || isBoth(flow),
  Lookups: (flow: Flow) => flow.kind === "lookup",
};

export const edgeId = (from: string, to: string) => JSON.stringify([from, to]);

/** The edges on the way back from each held-up flow to where its delay began. */
export function markedEdges(diagnoses: Schemas["Diagnosis"][]): Set<string> {
  return new Set(diagnoses.flatMap(({ path }) => path.slice(1).map((from, index) => edgeId(from, path[index] ?? ""))));
}

export function withUpstream(chosen: Flow[], all: Flow[]): Flow[] {
  const byName = new Map(all.map((flow) => [flow.name, flow]));
  const names = new Set(chosen.map(({ name }) => name));
  // A set's iteration takes in what is added on the way.
  for (const name of names) for (const input of upstream(byName.get(name) as Flow)) names.add(input);
  return all.filter(({ name }) => names.has(name));
}
