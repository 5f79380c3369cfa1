import { MarkerType, useReactFlow, type Connection, type Edge, type NodeChange, type XYPosition } from "@xyflow/react";
import { useEffect, type DragEvent } from "react";
import type { Schemas } from "../api/client";
import { Canvas, fitting } from "../topology/Canvas";
import { card } from "../topology/layout";
import { percent } from "../ui/format";
import { useDraft } from "./draft";
import { briefly } from "./fields";
import { disconnect, feed, isNode, removeNode, senderOf, type Graph, type Input, type Step } from "./graph";
import { pieceType } from "./Palette";
import type { Placing } from "./placing";
import { idOf, StepCard, type StepNode } from "./StepCard";
import { selection } from "./view";

const nodeTypes = { step: StepCard };
const deleteKeys = ["Delete", "Backspace"];

const flowId = (from: string, input: Input, to: Step) => [from, to.name, input.name].map(idOf).join(":");

interface Props {
  graph: Graph;
  steps: Step[];
  placing: Placing;
  prediction?: Schemas["DraftPrediction"];
  onDrop: (piece: string, at: XYPosition) => void;
}

export function Drawing({ graph, steps, placing, prediction, onDrop }: Props) {
  const { edit, review } = useDraft();
  const selected = selection.useValue();
  const { screenToFlowPosition, fitView } = useReactFlow();
  const byId = new Map(steps.map((step) => [idOf(step.name), step]));
  const faults = review.faults.filter((fault) => fault.graph === graph.name);
  const warnings = review.warnings.filter((warning) => warning.graph === graph.name);
  const loads = new Map(Object.entries(prediction?.nodes ?? {}));

  useEffect(() => {
    if (placing.automatic?.size) void fitView(fitting);
  }, [placing.automatic, fitView]);

  const nodes = steps.map((step): StepNode => {
    const about = (finding: Schemas["Finding"]) =>
      step.kind === "output" ? !finding.node && finding.path.includes("output") : finding.node === step.name;
    const [fault, warning, load] = [faults.find(about), warnings.find(about), loads.get(step.name)];
    const bottleneck = prediction?.bottleneck === step.name;
    const predicted = load?.demand ? `${percent(load.load)} load${bottleneck ? ", bottleneck" : ""}` : undefined;
    const note = (fault && briefly(fault)) ?? predicted ?? (warning && briefly(warning)) ?? "";
    return {
      id: idOf(step.name),
      type: "step",
      position: placing.of(step.name),
      measured: card,
      selected: selected.step === step.name,
      deletable: isNode(step),
      ariaLabel: `Node ${step.name}`,
      data: { step, note, tone: fault ? "bad" : load?.overloaded || warning ? "warn" : bottleneck ? "accent" : "neutral" },
    };
  });

  const edges = steps.flatMap((step) =>
    step.inputs.flatMap((input) =>
      [...new Set(input.from)].flatMap((from): Edge[] => {
        const sender = byId.get(idOf(from)) ?? byId.get(idOf(senderOf(from)));
        const output = sender?.outputs.find((each) => each === from) ?? sender?.outputs[0];
        if (!sender || output === undefined) return [];
        const faulty = faults.some(
          (fault) => fault.node === step.name && fault.flows?.some((flow) => flow.from === from && (flow.input ?? "") === input.name),
        );
        const id = flowId(from, input, step);
        const ports = [from.slice(sender.name.length + 1), input.name].filter(Boolean).join(" → ");
        return [
          {
            id,
            source: idOf(sender.name),
            sourceHandle: idOf(output),
            target: idOf(step.name),
            targetHandle: idOf(input.name),
            selected: selected.flow === id,
            className: faulty ? "bad" : undefined,
            label: ports || undefined,
            ariaLabel: `Flow from ${from} to ${step.name}`,
            markerEnd: { type: MarkerType.ArrowClosed, color: faulty ? "var(--bad)" : "var(--line-strong)" },
          },
        ];
      }),
    ),
  );

  const changeNodes = (changes: NodeChange<StepNode>[]) => {
    for (const change of changes) {
      const name = "id" in change ? byId.get(change.id)?.name : undefined;
      if (name === undefined) continue;
      if (change.type === "position" && change.position) placing.put(name, change.position);
      if (change.type === "select" && change.selected) selection.set({ step: name });
      if (change.type === "select" && !change.selected && selection.get().step === name) selection.set({});
    }
  };

  const connect = ({ source, sourceHandle, target, targetHandle }: Connection) => {
    const output = byId.get(source)?.outputs.find((each) => idOf(each) === sourceHandle);
    const input = byId.get(target)?.inputs.find((each) => idOf(each.name) === targetHandle);
    if (output && input) edit((model) => feed(model, input, [...input.from, output]));
  };

  const remove = () => {
    const { step, flow } = selection.get();
    edit((model) =>
      step === undefined ? disconnect(model, steps, (...each) => flowId(...each) === flow) : removeNode(model, graph, steps, step),
    );
  };

  const drop = (event: DragEvent) => {
    event.preventDefault();
    const { x, y } = screenToFlowPosition({ x: event.clientX, y: event.clientY });
    onDrop(event.dataTransfer.getData(pieceType), { x: x - card.width / 2, y: y - card.height / 2 });
  };

  return (
    <Canvas
      className="design-canvas"
      nodes={nodes}
      edges={edges}
      nodeTypes={nodeTypes}
      fitView={false}
      deleteKeyCode={deleteKeys}
      multiSelectionKeyCode={null}
      selectionKeyCode={null}
      connectionRadius={36}
      onNodesChange={changeNodes}
      onEdgesChange={(changes) =>
        changes.forEach((change) => change.type === "select" && change.selected && selection.set({ flow: change.id }))
      }
      onPaneClick={() => selection.set({})}
      onConnect={connect}
      onBeforeDelete={() => {
        // The key counts only on the canvas, and the model says what is gone.
        if (document.activeElement === document.body || document.activeElement?.closest(".design-canvas")) remove();
        return Promise.resolve(false);
      }}
      onDragOver={(event) => event.dataTransfer.types.includes(pieceType) && event.preventDefault()}
      onDrop={drop}
    />
  );
}
