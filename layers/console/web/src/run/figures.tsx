import { BaseEdge, getBezierPath, Handle, Position, useStore, type EdgeProps, type NodeProps } from "@xyflow/react";
import { createContext, memo, use } from "react";
import type { Schemas } from "../api/client";
import { NodeCard } from "../topology/Canvas";
import { card } from "../topology/layout";
import { number, percent, plural, rate } from "../ui/format";
import type { Tone } from "../ui/parts";
import { bandOf } from "./load";
import { Meter } from "./Meter";

type NodeStatus = Schemas["NodeStatus"];

/** Figures reach the nodes and flows through this, so that React Flow's own nodes change only with the pipeline's shape. */
export const Figures = createContext<Record<string, NodeStatus>>({});

/** Whether the view is from so far that no figure could be read. Only names and colours are drawn then. */
const useIsFar = () => useStore(({ transform: [, , zoom] }) => zoom < 0.4);

const handles = (
  <>
    <Handle type="target" position={Position.Left} isConnectable={false} />
    <Handle type="source" position={Position.Right} isConnectable={false} />
  </>
);

export function LiveNode({ id }: NodeProps) {
  const [node, isFar] = [use(Figures)[id], useIsFar()];
  if (!node) return null;
  const { load } = node.observables;
  const { tone } = bandOf(load);
  if (isFar) return <Block name={id} tone={tone} />;
  const tasks = (node.kind === "family" || node.parallelism > 1) && plural(node.parallelism, "task");
  const detail = node.trouble ?? [node.algorithm, tasks, node.shedding && "sheds"].filter(Boolean).join(" · ");
  return <Face name={id} kind={node.family ?? node.kind} detail={detail} tone={tone} load={load && Math.round(100 * load) / 100} />;
}

const Block = memo(function Block({ name, tone }: { name: string; tone: Tone }) {
  return (
    <div className={`node-card run-block ${tone}`} style={card} title={name}>
      <span className="clipped">{name}</span>
      {handles}
    </div>
  );
});

const Face = memo(function Face({ load, ...props }: { name: string; kind: string; detail: string; tone: Tone; load?: number }) {
  return (
    <NodeCard {...props}>
      <span className="run-load">
        <Meter share={load} tone={props.tone} />
        {percent(load)}
        <span className="unseen">{bandOf(load).word}</span>
      </span>
      {handles}
    </NodeCard>
  );
});

/** Flows are not metered themselves. This is exact unless the sender has several outputs and the receiver several senders. */
function rateBetween({ observables: { output_rate: given } }: NodeStatus, receiver: NodeStatus) {
  return given === undefined ? undefined : Math.min(given, receiver.observables.input_rate ?? given);
}

export function LiveFlow(props: EdgeProps) {
  const [figures, isFar] = [use(Figures), useIsFar()];
  const [sender, receiver] = [figures[props.source], figures[props.target]];
  if (!sender || !receiver) return null;
  const flowing = rateBetween(sender, receiver);
  // Not the receiver's backlog, which counts all that waits further up, and so would mark every flow behind a bottleneck.
  const queued = receiver.from?.[0] === props.source ? receiver.pending : 0;
  const waiting = flowing === undefined ? 0 : queued + (sender.kind === "source" ? (sender.observables.backlog ?? 0) : 0);
  const [path, x, y] = getBezierPath(props);
  const labels = [rate(flowing), ...(waiting >= 1 ? [`${number(Math.round(waiting))} waiting`] : [])];
  const label = isFar || flowing === undefined ? "" : labels.join("\n");
  return <Line path={path} x={x} y={y} label={label} behind={waiting > Math.max(10, flowing ?? 0)} />;
}

const Line = memo(function Line({ path, x, y, label, behind }: { path: string; x: number; y: number; label: string; behind: boolean }) {
  const lines = label.split("\n");
  const [width, height] = [8 + 6.5 * Math.max(...lines.map((line) => line.length)), 4 + 14 * lines.length];
  return (
    <g className={behind ? "run-flow bad" : "run-flow"}>
      <BaseEdge path={path} interactionWidth={0} />
      {label && (
        <g transform={`translate(${x} ${y - height / 2})`}>
          <rect x={-width / 2} width={width} height={height} rx={5} />
          {lines.map((line, at) => (
            <text key={at} y={13 + 14 * at}>
              {line}
            </text>
          ))}
        </g>
      )}
    </g>
  );
});
