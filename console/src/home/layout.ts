import dagre from "@dagrejs/dagre";

export const NODE = { width: 228, height: 88 };
const GAP = 32;

export interface Point {
  x: number;
  y: number;
}

/** Each flow's name, with the names of those that it reads or joins. */
export type Wiring = [name: string, upstream: string[]][];

export interface Layout {
  corners: Map<string, Point>;
  /** `bends` take an edge around the flows that it passes. */
  edges: { from: string; to: string; bends: Point[] }[];
  width: number;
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

function layOutPart(part: Wiring) {
  const graph = new dagre.graphlib.Graph().setGraph({ rankdir: "LR", nodesep: 24, ranksep: 64 });
  for (const [name] of part) graph.setNode(name, { ...NODE });
  for (const [name, inputs] of part) for (const input of inputs) graph.setEdge(input, name, {});
  dagre.layout(graph);
  return graph;
}

/** Pipelines that share no flow are laid out apart, and set side by side in rows. */
export function layOut(wiring: Wiring): Layout {
  const parts = connectedParts(wiring).map((part) => {
    const graph = layOutPart(part);
    return { part, graph, size: graph.graph() as { width: number; height: number } };
  });
  const area = parts.reduce((sum, { size }) => sum + (size.width + GAP) * (size.height + GAP), 0);
  const rowWidth = Math.max(Math.sqrt(area * 2.5), 4 * (NODE.width + GAP), ...parts.map(({ size }) => size.width));
  const layout: Layout = { corners: new Map(), edges: [], width: 0, height: 0 };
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
    layout.width = Math.max(layout.width, origin.x + size.width);
    layout.height = Math.max(layout.height, origin.y + size.height);
    origin = { x: origin.x + size.width + GAP, y: origin.y };
  }
  return layout;
}

/** An SVG path that is level at both ends, and across each column that it passes. */
export function pathThrough(start: Point, bends: Point[], end: Point): string {
  const stops = bends.flatMap(({ x, y }) => [-1, 1].map((side) => ({ x: x + (side * NODE.width) / 2, y })));
  let from = start;
  const curves = [...stops, end].map((to) => {
    const middle = (from.x + to.x) / 2;
    const curve = `C${middle},${from.y} ${middle},${to.y} ${to.x},${to.y}`;
    from = to;
    return curve;
  });
  return `M${start.x},${start.y} ${curves.join(" ")}`;
}
