import { Background, Controls, Position, ReactFlow, type Edge, type EdgeProps } from "@xyflow/react";
import { useMemo, useSyncExternalStore } from "react";
import type { Flow } from "../api/client";
import { count } from "../format";
import { FlowNode, type FlowNodeType } from "./FlowNode";
import { drawEdge, layOut, NODE, type Point, type Wiring } from "./layout";
import { edgeId, isOrigin, upstream } from "./pipeline";

type Wire = Edge<{ bends: Point[] }, "wire">;

function WireEdge({ sourceX, sourceY, targetX, targetY, sourcePosition, data }: EdgeProps<Wire>) {
  const runsDown = sourcePosition === Position.Bottom;
  const { line, arrow } = drawEdge({ x: sourceX, y: sourceY }, data?.bends ?? [], { x: targetX, y: targetY }, runsDown);
  return (
    <>
      <path className="wire" d={line} />
      <path className="arrow" d={arrow} />
    </>
  );
}

const NODE_TYPES = { flow: FlowNode };
const EDGE_TYPES = { wire: WireEdge };
const FIT = { maxZoom: 1, padding: { x: "16px", top: "20px", bottom: "44px" } } as const;
const MOST_LEGIBLE = 24;

const phone = matchMedia("(width < 720px)");
function watchWidth(onChange: () => void) {
  phone.addEventListener("change", onChange);
  return () => phone.removeEventListener("change", onChange);
}

/** A large graph opens on a part that can be read: around a flow in trouble, or else at its corner. */
function firstView(nodes: FlowNodeType[], troubled: Point | undefined, runsDown: boolean) {
  if (nodes.length <= MOST_LEGIBLE) return FIT;
  const { x, y } = troubled ?? { x: 0, y: 0 };
  // At the least zoom, all that is this near fits on either side of it.
  const reach = !troubled ? 1400 : runsDown ? 200 : 560;
  const near = nodes.filter(({ position }) => Math.hypot(position.x - x, 2.5 * (position.y - y)) < reach);
  return { ...FIT, minZoom: 0.55, nodes: near };
}

export function Graph({ flows, marked, outOf }: { flows: Flow[]; marked: Set<string>; outOf: number }) {
  const runsDown = useSyncExternalStore(watchWidth, () => phone.matches);
  const wiring = JSON.stringify(flows.map((flow) => [flow.name, upstream(flow)]));
  const layout = useMemo(() => layOut(JSON.parse(wiring) as Wiring, runsDown), [wiring, runsDown]);
  const nodes = flows.map((flow): FlowNodeType => ({
    id: flow.name,
    type: "flow",
    position: layout.corners.get(flow.name) as Point,
    data: { flow },
    targetPosition: runsDown ? Position.Top : Position.Left,
    sourcePosition: runsDown ? Position.Bottom : Position.Right,
    // Without this, React Flow would measure the node again after each answer of the server.
    measured: NODE,
    ...NODE,
  }));
  const joins = new Set(flows.flatMap((flow) => flow.joins.map((lookup) => edgeId(lookup, flow.name))));
  const edges = layout.edges.map(({ from, to, bends }): Wire => {
    const id = edgeId(from, to);
    return {
      id,
      type: "wire",
      source: from,
      target: to,
      data: { bends },
      zIndex: marked.has(id) ? 0 : -1,
      className: `${joins.has(id) ? "join" : ""} ${marked.has(id) ? "marked" : ""}`,
      ariaLabel: `${from} ${marked.has(id) ? "holds up" : "feeds"} ${to}`,
    };
  });
  const origins = flows.length > MOST_LEGIBLE ? flows.filter(isOrigin) : [];
  const troubled = (origins.find(({ status }) => status === "failed") ?? origins[0])?.name ?? "";
  return (
    <section className="card graph" aria-label="Graph">
      {outOf > flows.length && (
        <p className="note limited">
          The graph has {count(flows.length)} of the {count(outOf)} flows, those in trouble first. Filter to see others.
        </p>
      )}
      <div style={{ height: `clamp(220px, ${layout.height * (runsDown ? 0.75 : 1) + 110}px, 56vh)` }}>
        <ReactFlow
          key={`${String(runsDown)} ${troubled} ${wiring}`}
          nodes={nodes}
          edges={edges}
          nodeTypes={NODE_TYPES}
          edgeTypes={EDGE_TYPES}
          fitView
          fitViewOptions={firstView(nodes, layout.corners.get(troubled), runsDown)}
          minZoom={0.05}
          maxZoom={1.5}
          nodesDraggable={false}
          nodesConnectable={false}
          nodesFocusable={false}
          edgesFocusable={false}
          elementsSelectable={false}
          zoomOnScroll={false}
          preventScrolling={false}
          proOptions={{ hideAttribution: true }}
        >
          <Background gap={18} />
          <Controls
            fitViewOptions={{ ...FIT, nodes, minZoom: 0.05 }}
            showInteractive={false}
            orientation="horizontal"
          />
        </ReactFlow>
      </div>
      <ul className="legend">
        <li>
          <i /> reads
        </li>
        <li>
          <i className="limit" /> joins
        </li>
        <li>
          <i className="marked" /> holds up
        </li>
      </ul>
    </section>
  );
}
