import { Handle, Position, useUpdateNodeInternals, type Node, type NodeProps } from "@xyflow/react";
import { memo, useEffect, useRef } from "react";
import { NodeCard } from "../topology/Canvas";
import type { Tone } from "../ui/parts";
import type { Step } from "./graph";

export type StepNode = Node<{ step: Step; tone: Tone; note: string }, "step">;

/** Names become part of selectors in React Flow, and a draft's may hold anything. */
export const idOf = (name: string) => `_${encodeURIComponent(name.toWellFormed())}`;

/** Each edit makes all steps anew, and changes few. */
export const StepCard = memo(Card, (a, b) => JSON.stringify(a.data) === JSON.stringify(b.data));

function Card({ id, data: { step, tone, note } }: NodeProps<StepNode>) {
  const inputs = step.inputs.map((input) => input.name);
  const remeasure = useUpdateNodeInternals();
  const ports = JSON.stringify([inputs, step.outputs]);
  const measured = useRef(ports);
  useEffect(() => {
    if (measured.current !== ports) remeasure(id);
    measured.current = ports;
  }, [id, ports, remeasure]);

  const handles = (type: "source" | "target", names: string[]) =>
    names.map((name, at) => (
      <Handle
        key={name}
        id={idOf(name)}
        type={type}
        position={type === "source" ? Position.Right : Position.Left}
        title={name}
        style={{ top: `${(100 * (at + 1)) / (names.length + 1)}%` }}
      />
    ));
  return (
    <NodeCard name={step.name} kind={step.kind} detail={step.detail} tone={tone}>
      <small className="clipped design-note" title={note}>
        {note}
      </small>
      {handles("target", inputs)}
      {handles("source", step.outputs)}
    </NodeCard>
  );
}
