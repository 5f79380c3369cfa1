import type { Schemas } from "../api/client";
import { go } from "../shell/route";
import { store } from "../ui/store";
import { graphs, type Graph } from "./graph";
import type { Model } from "./model";

/** The name of the step, or the id of the flow, that is selected on the canvas. */
export const selection = store<{ step?: string; flow?: string }>({});

export const paramsOf = (graph: Graph): Record<string, string> =>
  graph.family ? { family: graph.family, member: graph.path[3] ?? "" } : { pipeline: graph.name };

export function show(params: Record<string, string>, step?: string) {
  selection.set({ step });
  go("design", params);
}

/** Opens the part of the model that a finding is about. */
export function reveal(model: Model, finding: Schemas["Finding"]) {
  const graph = graphs(model).find(({ name }) => name === finding.graph);
  const [section, name = "", pipeline = "", , node] = finding.path;
  if (graph) show(paramsOf(graph), finding.node);
  else if (section === "types") show({ type: name });
  else if (section === "families") show({ family: name });
  else if (section === "performance" && name === "pipelines" && model.get("pipelines", pipeline)) show({ pipeline }, node);
  else show({ view: "resources" });
}
