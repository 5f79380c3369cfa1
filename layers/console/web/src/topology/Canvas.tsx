import "@xyflow/react/dist/style.css";
import "./topology.css";
import { Background, Controls, ReactFlow, type Edge, type Node, type ReactFlowProps } from "@xyflow/react";
import type { ReactNode } from "react";
import type { Tone } from "../ui/parts";
import { useTheme } from "../ui/theme";
import { card } from "./layout";

export const fitting = { padding: 0.06, maxZoom: 1.1 };

/** React Flow in the console's colours. It fills its parent, which needs a height. */
export function Canvas<N extends Node, E extends Edge>({ children, ...props }: ReactFlowProps<N, E>) {
  return (
    <ReactFlow colorMode={useTheme()} fitView fitViewOptions={fitting} minZoom={0.05} maxZoom={1.6} {...props}>
      <Background gap={20} />
      <Controls showInteractive={false} fitViewOptions={fitting} orientation="horizontal" />
      {children}
    </ReactFlow>
  );
}

/** The face of a node. Its children are its last line and its handles. */
export function NodeCard(props: { name: string; kind: string; detail?: string; tone?: Tone; children?: ReactNode }) {
  return (
    <div className={`node-card ${props.tone ?? "neutral"}`} style={card}>
      <div className="node-name">
        <strong className="clipped" title={props.name}>
          {props.name}
        </strong>
        <small>{props.kind}</small>
      </div>
      <small className="clipped" title={props.detail}>
        {props.detail}
      </small>
      {props.children}
    </div>
  );
}
