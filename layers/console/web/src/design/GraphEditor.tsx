import type { XYPosition } from "@xyflow/react";
import { Empty, Panel } from "../ui/parts";
import { Bottleneck, usePrediction } from "./Bottleneck";
import { useDraft } from "./draft";
import { Drawing } from "./Drawing";
import { Findings } from "./Findings";
import { familyNamed, nodePath, stepsOf, type Graph } from "./graph";
import { PipelineForm, SubPipelineForm } from "./GraphForm";
import { NodeForm } from "./NodeForm";
import { Palette, titleOf, usePieces, type Piece } from "./Palette";
import { usePlacing } from "./placing";
import { freeName, mapping, text } from "./tree";
import { selection } from "./view";

export function GraphEditor({ graph }: { graph: Graph }) {
  const { model, edit, review } = useDraft();
  const steps = stepsOf(model, graph, review.components);
  const chosen = selection.useValue().step;
  const selected = steps.find((step) => step.name === chosen);
  const pieces = usePieces(graph);
  const placing = usePlacing(steps);
  const predicting = usePrediction(graph.pipeline);

  /** A piece that is not dropped somewhere follows the selected node. */
  const add = (piece: Piece, at?: XYPosition) => {
    const name = freeName(
      piece.name,
      steps.map((step) => step.name),
    );
    const sender = !at && piece.kind !== "source" && selected?.outputs[0];
    const [first, second] = piece.kind === "family" ? (familyNamed(review.components, piece.name)?.inputs ?? []) : [];
    const from = sender && (first && second ? mapping({ [first.name]: text(sender) }) : text(sender));
    // From comes first, as in the manual, and so has its place kept.
    const node = mapping({ ...(piece.kind !== "source" && { from: from || { shape: "empty", cleared: true } }), ...piece.keys });
    edit((model) => model.set(nodePath(graph, name), node));
    if (at) placing.put(name, at);
    selection.set({ step: name });
  };
  const drop = (title: string, at: XYPosition) => {
    const piece = Object.values(pieces)
      .flat()
      .find((each) => titleOf(each) === title);
    if (piece) add(piece, at);
  };

  const tidy = (
    <button disabled={!!placing.automatic} onClick={placing.tidy}>
      Tidy
    </button>
  );
  const Form = graph.family ? SubPipelineForm : PipelineForm;
  return (
    <>
      <Palette pieces={pieces} onAdd={add} />
      <Panel title={graph.name} actions={tidy} className="design-board" flush>
        <Drawing graph={graph} steps={steps} placing={placing} prediction={predicting.prediction} onDrop={drop} />
        {steps.length === 0 && (
          <Empty>
            {graph.isJob
              ? "Flink has the job's graph, and Run shows it. Add a vertex here only to give it bounds or rules of its own."
              : "Drag components here, and join their dots. One that you click, or choose by keyboard, follows the selected node."}
          </Empty>
        )}
      </Panel>
      {selected ? (
        <NodeForm key={steps.indexOf(selected)} graph={graph} steps={steps} step={selected} onRename={placing.rename} />
      ) : (
        <Form graph={graph} />
      )}
      <div className="design-below">
        <Findings />
        {graph.pipeline && !graph.isJob && <Bottleneck {...predicting} />}
      </div>
    </>
  );
}
