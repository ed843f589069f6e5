import { Handle, Position, type Node, type NodeProps } from "@xyflow/react";
import { Timer } from "lucide-react";
import { memo } from "react";
import { Link } from "wouter";
import type { Flow } from "../api/client";
import { destination, FlowIcon } from "../flow/summary";
import { counted, duration, rate } from "../format";
import { flowLink } from "../links";
import { FlowStatus, STATUSES } from "../ui/Status";
import { isOrigin } from "./pipeline";

export type FlowNodeType = Node<{ flow: Flow }, "flow">;

const Summary = memo(function Summary({ flow }: { flow: Flow }) {
  const starts = isOrigin(flow);
  const tone = starts && flow.status === "running" ? "warn" : STATUSES[flow.status].tone;
  return (
    <Link className={`node ${tone} ${starts ? "origin" : ""} ${flow.members ? "family" : ""}`} href={flowLink(flow)}>
      {starts && <span className="starts">{flow.origin === flow.name ? "Starts here" : "Starts in a member"}</span>}
      <span className="name" title={flow.name}>
        <FlowIcon flow={flow} />
        <b>
          <bdi>{flow.name}</bdi>
        </b>
      </span>
      <small>
        {flow.members && `${counted(flow.members.names.length, "member")}: `}
        {destination(flow)}
      </small>
      <span className="figures">
        <FlowStatus flow={flow} />
        <span title="Delay" className="delay">
          <Timer aria-label="Delay" />
          {duration(flow.delay_seconds)}
        </span>
        <span title="Records per second">{rate(flow.records_per_second)}</span>
      </span>
    </Link>
  );
});

export const FlowNode = ({
  data,
  sourcePosition = Position.Right,
  targetPosition = Position.Left,
}: NodeProps<FlowNodeType>) => (
  <>
    <Handle type="target" position={targetPosition} isConnectable={false} />
    <Summary flow={data.flow} />
    <Handle type="source" position={sourcePosition} isConnectable={false} />
  </>
);
