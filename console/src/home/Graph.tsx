import { Background, Controls, Position, ReactFlow, type Edge, type EdgeProps } from "@xyflow/react";
import { useMemo } from "react";
import type { Flow } from "../api/client";
import { FlowNode, type FlowNodeType } from "./FlowNode";
import { layOut, NODE, pathThrough, type Point, type Wiring } from "./layout";
import { edgeId, upstream } from "./pipeline";

type Wire = Edge<{ bends: Point[] }, "wire">;

function WireEdge({ sourceX, sourceY, targetX, targetY, data }: EdgeProps<Wire>) {
  const end = { x: targetX - 7, y: targetY };
  return (
    <>
      <path className="wire" d={pathThrough({ x: sourceX, y: sourceY }, data?.bends ?? [], end)} />
      <path className="arrow" d={`M${end.x},${end.y - 4.5} l7,4.5 l-7,4.5 z`} />
    </>
  );
}

const FIT = { maxZoom: 1, padding: { x: "16px", top: "20px", bottom: "44px" } } as const;
const NODE_TYPES = { flow: FlowNode };
const EDGE_TYPES = { wire: WireEdge };
// Sizes are given, so that nothing waits to be measured again after each answer of the server.
const HANDLES: FlowNodeType["handles"] = [
  { type: "target", position: Position.Left, x: 0, y: NODE.height / 2, width: 0, height: 0 },
  { type: "source", position: Position.Right, x: NODE.width, y: NODE.height / 2, width: 0, height: 0 },
];

export function Graph({ flows, marked }: { flows: Flow[]; marked: Set<string> }) {
  const wiring = JSON.stringify(flows.map((flow) => [flow.name, upstream(flow)]));
  const layout = useMemo(() => layOut(JSON.parse(wiring) as Wiring), [wiring]);
  const nodes = flows.map((flow): FlowNodeType => ({
    id: flow.name,
    type: "flow",
    position: layout.corners.get(flow.name) as Point,
    data: { flow },
    handles: HANDLES,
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
      className: `${joins.has(id) ? "join" : ""} ${marked.has(id) ? "marked" : ""}`,
      ariaLabel: `${from} ${marked.has(id) ? "holds up" : "feeds"} ${to}`,
    };
  });
  return (
    <section className="card graph" aria-label="Graph">
      <div style={{ height: `clamp(220px, ${layout.height + 110}px, 56vh)` }}>
        <ReactFlow
          key={wiring}
          nodes={nodes}
          edges={edges}
          nodeTypes={NODE_TYPES}
          edgeTypes={EDGE_TYPES}
          fitView
          fitViewOptions={FIT}
          minZoom={0.1}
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
          <Controls fitViewOptions={FIT} showInteractive={false} orientation="horizontal" />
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
