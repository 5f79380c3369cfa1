import { useState } from "react";
import { Panel } from "../ui/parts";
import { useDraft } from "./draft";
import type { Graph } from "./graph";
import { mapping, text, type Tree } from "./tree";

/** What a new node is made from. */
export interface Piece {
  name: string;
  kind: string;
  doc: string;
  keys: Record<string, Tree>;
}

/** The type under which a piece is dragged. */
export const pieceType = "application/x-qm-piece";

export const titleOf = (piece: Piece) => (piece.name === piece.kind ? piece.name : `${piece.kind} ${piece.name}`);

const operators: Piece[] = [
  { name: "filter", kind: "filter", doc: "Keeps the records for which a condition holds.", keys: { filter: text("true") } },
  { name: "map", kind: "map", doc: "Computes and selects fields.", keys: { map: mapping({ field: text("0") }) } },
  {
    name: "window",
    kind: "window",
    doc: "Aggregates over event time.",
    keys: { window: text("1m"), aggregate: mapping({ records: text("count()") }) },
  },
];

const vertex: Piece = {
  name: "vertex",
  kind: "vertex",
  doc: "Bounds and rules for one vertex of the job.",
  keys: { parallelism: mapping({ min: text("1") }) },
};

/** The pieces that a graph can hold, by heading. */
export function usePieces(graph: Graph): Record<string, Piece[]> {
  const { sources, sinks, families } = useDraft().review.components;
  if (graph.isJob) return { "Of a job": [vertex] };
  const of = (kind: string, specs: { name: string; doc: string }[]) =>
    specs.map(({ name, doc }) => ({ name, kind, doc, keys: { [kind]: text(name) } }));
  const inner = { Operators: operators, Families: of("family", families) };
  return graph.family ? inner : { Sources: of("source", sources), Sinks: of("sink", sinks), ...inner };
}

export function Palette({ pieces, onAdd }: { pieces: Record<string, Piece[]>; onAdd: (piece: Piece) => void }) {
  const [sought, setSought] = useState("");
  const shelves = Object.entries(pieces).map(
    ([title, all]) => [title, all.filter((piece) => titleOf(piece).includes(sought.trim().toLowerCase()))] as const,
  );
  return (
    <Panel title="Components" className="design-palette">
      <input
        type="search"
        aria-label="Find a component"
        placeholder="Find…"
        value={sought}
        onChange={(event) => setSought(event.target.value)}
      />
      {shelves
        .filter(([, found]) => found.length > 0)
        .map(([title, found]) => (
          <div key={title} role="group" aria-label={title}>
            <h3>{title}</h3>
            {found.map((piece) => (
              <button
                key={piece.name}
                className="clipped"
                aria-label={`Add ${titleOf(piece)}`}
                title={piece.doc}
                draggable
                onDragStart={(event) => event.dataTransfer.setData(pieceType, titleOf(piece))}
                onClick={() => onAdd(piece)}
              >
                {piece.name}
              </button>
            ))}
          </div>
        ))}
    </Panel>
  );
}
