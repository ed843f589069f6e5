// What the home page works out from the list of flows.
import type { Flow, Schemas } from "../api/client";

export const upstream = (flow: Pick<Flow, "inputs" | "joins">) => [...new Set([...flow.inputs, ...flow.joins])];

/** A flow that writes a table and feeds others is both a source and an output. */
const feedsOthers = (flow: Flow) => flow.kind !== "lookup" && flow.readers.length > 0;

export const LISTS = {
  Sources: (flow: Flow) => flow.kind === "source" || feedsOthers(flow),
  Outputs: (flow: Flow) => flow.kind === "output" || feedsOthers(flow),
  Lookups: (flow: Flow) => flow.kind === "lookup",
};

/** Whether a delay that is a fault begins in this flow, or in one of its members. */
export const isOrigin = ({ name, origin, cause, members }: Flow) =>
  !["none", "waiting", "copying"].includes(cause) &&
  (origin === name || members?.names.includes(origin ?? "") === true);

export const edgeId = (from: string, to: string) => JSON.stringify([from, to]);

/** The edges on the way back from each held-up flow to where its delay began. */
export function markedEdges(diagnoses: Schemas["Diagnosis"][]): Set<string> {
  return new Set(diagnoses.flatMap(({ path }) => path.slice(1).map((from, index) => edgeId(from, path[index] ?? ""))));
}

export function downstreamOf(start: Flow, all: Flow[]): Flow[] {
  const byName = new Map(all.map((flow) => [flow.name, flow]));
  const own = [start.name, ...(start.members?.names ?? [])];
  const names = new Set(own);
  for (const name of names) for (const reader of byName.get(name)?.readers ?? []) names.add(reader);
  for (const name of own) names.delete(name);
  return all.filter(({ name }) => names.has(name));
}

/**
 * Without the members that `isShown` leaves out: their family stands for them. A member that is shown follows its
 * family, in the order and in the graph.
 */
export function folded(all: Flow[], isShown: (member: Flow) => boolean): Flow[] {
  const members = Map.groupBy(all, ({ family }) => family);
  const standsFor = new Map(
    all.map((flow) => [flow.name, flow.family !== null && !isShown(flow) ? flow.family : flow.name]),
  );
  const rewired = (flow: Flow): Flow => {
    const inputs = flow.family === null ? flow.inputs : [flow.family];
    if (flow.family === null && upstream(flow).every((name) => standsFor.get(name) === name)) return flow;
    const shown = (names: string[]) =>
      names.map((name) => standsFor.get(name) ?? name).filter((name) => name !== flow.name);
    return { ...flow, inputs: shown(inputs), joins: shown(flow.joins) };
  };
  return (members.get(null) ?? [])
    .flatMap((flow) => [flow, ...(members.get(flow.name) ?? []).filter(isShown)])
    .map(rewired);
}

export function withUpstream(chosen: Flow[], all: Flow[]): Flow[] {
  const byName = new Map(all.map((flow) => [flow.name, flow]));
  const names = new Set(chosen.map(({ name }) => name));
  // A set's iteration takes in what is added on the way.
  for (const name of names) for (const input of upstream(byName.get(name) as Flow)) names.add(input);
  return all.filter(({ name }) => names.has(name));
}
