import dagre from "@dagrejs/dagre";

export const NODE = { width: 228, height: 88 };
const GAP = 32;

export interface Point {
  x: number;
  y: number;
}

/** Each flow's name, with the names of those that it reads or joins. */
export type Wiring = [name: string, upstream: string[]][];

interface Layout {
  corners: Map<string, Point>;
  /** `bends` take an edge around the flows that it passes. */
  edges: { from: string; to: string; bends: Point[] }[];
  height: number;
}

function connectedParts(wiring: Wiring): Wiring[] {
  const parts = new Map(wiring.map((entry) => [entry[0], [entry]]));
  for (const [name, inputs] of wiring) {
    for (const input of inputs) {
      const [into, from] = [parts.get(input) ?? [], parts.get(name) ?? []];
      if (into === from) continue;
      into.push(...from);
      for (const [member] of from) parts.set(member, into);
    }
  }
  return [...new Set(parts.values())].sort((a, b) => b.length - a.length);
}

function layOutPart(part: Wiring, runsDown: boolean) {
  const graph = new dagre.graphlib.Graph().setGraph({
    rankdir: runsDown ? "TB" : "LR",
    nodesep: 24,
    ranksep: runsDown ? 48 : 64,
  });
  for (const [name] of part) graph.setNode(name, { ...NODE });
  for (const [name, inputs] of part) for (const input of inputs) graph.setEdge(input, name, {});
  dagre.layout(graph);
  return graph;
}

/** Pipelines that share no flow are laid out apart, and set side by side in rows. */
export function layOut(wiring: Wiring, runsDown: boolean): Layout {
  const parts = connectedParts(wiring).map((part) => {
    const graph = layOutPart(part, runsDown);
    return { part, graph, size: graph.graph() as { width: number; height: number } };
  });
  const area = parts.reduce((sum, { size }) => sum + (size.width + GAP) * (size.height + GAP), 0);
  const wished = runsDown
    ? Math.max(Math.sqrt(area / 2), 2 * NODE.width + GAP)
    : Math.max(Math.sqrt(area * 2.5), 4 * (NODE.width + GAP));
  const rowWidth = Math.max(wished, ...parts.map(({ size }) => size.width));
  const layout: Layout = { corners: new Map(), edges: [], height: 0 };
  let origin = { x: 0, y: 0 };
  for (const { part, graph, size } of parts) {
    if (origin.x + size.width > rowWidth) origin = { x: 0, y: layout.height + GAP };
    const moved = ({ x, y }: Point) => ({ x: origin.x + x, y: origin.y + y });
    for (const [name, inputs] of part) {
      const centre = moved(graph.node(name) as Point);
      layout.corners.set(name, { x: centre.x - NODE.width / 2, y: centre.y - NODE.height / 2 });
      for (const from of inputs) {
        // Dagre gives a point in each gap and in each column; those in the columns are enough.
        const { points } = graph.edge(from, name) as { points: Point[] };
        const bends = points.slice(1, -1).filter((_, index) => index % 2 === 1);
        layout.edges.push({ from, to: name, bends: bends.map(moved) });
      }
    }
    layout.height = Math.max(layout.height, origin.y + size.height);
    // A pipeline keeps further from the next one than its own flows are from each other, or it would seem to feed it.
    origin = { x: origin.x + size.width + (part.length > 1 ? 4 * GAP : GAP), y: origin.y };
  }
  return layout;
}

/** SVG paths for an edge that runs straight at both ends, and across each rank that it passes. */
export function drawEdge(start: Point, bends: Point[], end: Point, runsDown: boolean) {
  // Worked out from left to right, and turned at the end.
  const turned = ({ x, y }: Point) => (runsDown ? { x: y, y: x } : { x, y });
  const at = (x: number, y: number) => Object.values(turned({ x, y })).join(",");
  const reach = (runsDown ? NODE.height : NODE.width) / 2;
  const tip = turned(end);
  const stops = bends.map(turned).flatMap(({ x, y }) => [-reach, reach].map((side) => ({ x: x + side, y })));
  let from = turned(start);
  let line = `M${at(from.x, from.y)}`;
  for (const to of [...stops, { x: tip.x - 7, y: tip.y }]) {
    const middle = (from.x + to.x) / 2;
    line += ` C${at(middle, from.y)} ${at(middle, to.y)} ${at(to.x, to.y)}`;
    from = to;
  }
  return { line, arrow: `M${at(from.x, from.y - 4.5)} ${at(tip.x, tip.y)} ${at(from.x, from.y + 4.5)}z` };
}
