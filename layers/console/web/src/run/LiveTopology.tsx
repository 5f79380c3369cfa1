import { Panel, useReactFlow, useStore, type Edge, type Node, type NodeChange } from "@xyflow/react";
import { memo, useEffect, useMemo, useRef } from "react";
import type { Schemas } from "../api/client";
import { Canvas, fitting } from "../topology/Canvas";
import { card, layOut } from "../topology/layout";
import { percent, plural } from "../ui/format";
import { Figures, LiveFlow, LiveNode } from "./figures";
import { bands } from "./load";

type Pipeline = Schemas["PipelineStatus"];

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
    return { edges, places: layOut([...senders.keys()], edges, 100) };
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
  useSteadyView();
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

/** Keeps the middle of the view when the room changes, and all of the pipeline if that was in view. */
function useSteadyView() {
  const flow = useReactFlow();
  const [width, height] = [useStore((state) => state.width), useStore((state) => state.height)];
  const room = useRef({ width, height });
  useEffect(() => {
    const [before, { x, y, zoom }] = [room.current, flow.getViewport()];
    room.current = { width, height };
    if (before.width === 0 || (before.width === width && before.height === height)) return;
    const all = flow.getNodesBounds(flow.getNodes());
    if (all.width * zoom <= before.width && all.height * zoom <= before.height) void flow.fitView(fitting);
    else void flow.setViewport({ zoom, x: x + (width - before.width) / 2, y: y + (height - before.height) / 2 });
  }, [flow, width, height]);
}
