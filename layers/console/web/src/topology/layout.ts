import { Graph, layout } from "@dagrejs/dagre";
import type { XYPosition } from "@xyflow/react";

/** The size of a NodeCard. */
export const card = { width: 168, height: 76 };

/** Places cards from left to right along their flows, with `flowLength` between two columns, and gives their top left corners. */
export function layOut(ids: string[], flows: { source: string; target: string }[], flowLength = 88): Map<string, XYPosition> {
  // By number, as the library keeps its nodes in plain objects and a node may be called "constructor".
  const keys = new Map(ids.map((id, at) => [id, `n${at}`]));
  const graph = new Graph().setGraph({ rankdir: "LR", ranksep: flowLength, nodesep: 24 });
  const places = ids.map((id, at) => ({ id, key: `n${at}`, centre: { ...card, x: 0, y: 0 } }));
  for (const { key, centre } of places) graph.setNode(key, centre);
  for (const flow of flows) {
    const [source, target] = [keys.get(flow.source), keys.get(flow.target)];
    if (source && target) graph.setEdge(source, target, {});
  }
  if (ids.length > 0) layout(graph);
  return new Map(places.map(({ id, centre }) => [id, { x: centre.x - card.width / 2, y: centre.y - card.height / 2 }]));
}
