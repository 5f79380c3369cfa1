import {
  BaseEdge,
  getBezierPath,
  Handle,
  Panel,
  Position,
  useReactFlow,
  type Edge,
  type EdgeProps,
  type Node,
  type NodeChange,
  type NodeProps,
} from "@xyflow/react";
import { createContext, memo, use, useMemo } from "react";
import type { Schemas } from "../api/client";
import { Canvas, fitting, NodeCard } from "../topology/Canvas";
import { card, layOut } from "../topology/layout";
import { number, percent, plural, rate } from "../ui/format";
import type { Tone } from "../ui/parts";
import { bandOf, bands } from "./load";
import { Meter } from "./Meter";

type Pipeline = Schemas["PipelineStatus"];

// Figures reach the nodes and flows through this, so that React Flow's own nodes change only with the pipeline's shape.
const Figures = createContext<Pipeline["nodes"]>({});

const nodeTypes = { live: LiveNode };
const edgeTypes = { live: LiveFlow };

interface Props {
  pipeline: Pipeline;
  selected?: string;
  onSelect: (node?: string) => void;
}

export function LiveTopology({ pipeline, selected, onSelect }: Props) {
  const shape = JSON.stringify((pipeline.order ?? []).map((name) => [name, [...new Set(pipeline.nodes[name]?.from)]]));
  return (
    <Figures value={pipeline.nodes}>
      <Drawing key={shape} shape={shape} selected={selected} onSelect={onSelect} />
    </Figures>
  );
}

const Drawing = memo(function Drawing({ shape, selected, onSelect }: Omit<Props, "pipeline"> & { shape: string }) {
  const { places, edges } = useMemo(() => {
    const senders = new Map(JSON.parse(shape) as [string, string[]][]);
    const edges = [...senders].flatMap(([target, sources]) =>
      sources.map((source): Edge => ({ id: `${source} ${target}`, type: "live", source, target, selectable: false })),
    );
    return { edges, places: layOut([...senders.keys()], edges) };
  }, [shape]);
  const nodes = [...places].map(([id, position]): Node => ({
    id,
    position,
    type: "live",
    data: {},
    ariaLabel: `Node ${id}`,
    selected: id === selected,
    ...card,
    measured: card,
  }));
  const select = (changes: NodeChange[]) => {
    const selections = changes.filter((change) => change.type === "select");
    if (selections.length > 0) onSelect(selections.find((change) => change.selected)?.id);
  };
  return (
    <Canvas
      nodes={nodes}
      edges={edges}
      nodeTypes={nodeTypes}
      edgeTypes={edgeTypes}
      onNodesChange={select}
      nodesDraggable={false}
      nodesConnectable={false}
      edgesFocusable={false}
      deleteKeyCode={null}
      multiSelectionKeyCode={null}
      selectionKeyCode={null}
    >
      <Finder names={[...places.keys()]} selected={selected} onSelect={onSelect} />
      <Panel position="top-left" className="run-key">
        {bands.map(({ from, tone, word }) => (
          <small key={word} className={tone}>
            {word} {from > 0 && `from ${percent(from)}`}
          </small>
        ))}
      </Panel>
    </Canvas>
  );
});

/** Goes to a node by its name. */
function Finder({ names, selected, onSelect }: Omit<Props, "pipeline"> & { names: string[] }) {
  const { fitView } = useReactFlow();
  const find = (id: string) => {
    onSelect(id || undefined);
    void fitView({ ...fitting, nodes: id ? [{ id }] : undefined });
  };
  return (
    <Panel position="top-right">
      <select aria-label="Go to a node" value={selected ?? ""} onChange={(event) => find(event.target.value)}>
        <option value="">All {plural(names.length, "node")}</option>
        {names.toSorted(new Intl.Collator("en", { numeric: true }).compare).map((name) => (
          <option key={name}>{name}</option>
        ))}
      </select>
    </Panel>
  );
}

function LiveNode({ id }: NodeProps) {
  const node = use(Figures)[id];
  if (!node) return null;
  const { load } = node.observables;
  const tasks = node.kind === "family" || node.parallelism > 1 ? plural(node.parallelism, "task") : "";
  const backlog = node.kind === "source" ? waiting(node) : "";
  const shedding = node.shedding ? "sheds" : "";
  const detail = node.trouble ?? [node.algorithm, tasks, backlog, shedding].filter(Boolean).join(" · ");
  return (
    <Face name={id} kind={node.family ?? node.kind} detail={detail} tone={bandOf(load).tone} load={load && Math.floor(100 * load) / 100} />
  );
}

const Face = memo(function Face({ load, ...props }: { name: string; kind: string; detail: string; tone: Tone; load?: number }) {
  return (
    <NodeCard {...props}>
      <span className="run-load">
        <Meter share={load} tone={props.tone} />
        {percent(load)}
        <span className="unseen">{bandOf(load).word}</span>
      </span>
      <Handle type="target" position={Position.Left} isConnectable={false} />
      <Handle type="source" position={Position.Right} isConnectable={false} />
    </NodeCard>
  );
});

const waiting = ({ observables: { backlog = 0 } }: Schemas["NodeStatus"]) => (backlog >= 1 ? `${number(Math.round(backlog))} wait` : "");

function LiveFlow(props: EdgeProps) {
  const figures = use(Figures);
  const [sender, receiver] = [figures[props.source], figures[props.target]];
  if (!sender || !receiver) return null;
  // Flows are not metered themselves: this is exact unless the sender has several outputs and the receiver several senders.
  const given = sender.observables.output_rate;
  const flowing = given === undefined ? undefined : Math.min(given, receiver.observables.input_rate ?? given);
  const behind = (receiver.observables.backlog ?? 0) > Math.max(10, receiver.observables.input_rate ?? 0);
  const [path, x, y] = getBezierPath(props);
  const backlog = receiver.from?.[0] === props.source ? waiting(receiver) : "";
  return <Line path={path} x={x} y={y} flowing={flowing === undefined ? "" : rate(flowing)} backlog={backlog} behind={behind} />;
}

const Line = memo(function Line(props: { path: string; x: number; y: number; flowing: string; backlog: string; behind: boolean }) {
  return (
    <g className={props.behind ? "run-flow bad" : "run-flow"}>
      <BaseEdge path={props.path} interactionWidth={0} />
      <text x={props.x} y={props.y - 7}>
        {props.flowing}
      </text>
      <text x={props.x} y={props.y + 16}>
        {props.backlog}
      </text>
    </g>
  );
});
