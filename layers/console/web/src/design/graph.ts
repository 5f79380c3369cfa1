import type { Schemas } from "../api/client";
import type { Model } from "./model";
import { at, entries, keyOf, oneOrList, text, texts, type Path, type Tree } from "./tree";

/** A pipeline, or the sub-pipeline that a member of a family is. */
export interface Graph {
  /** As the host names it in a finding. */
  name: string;
  path: Path;
  pipeline?: string;
  family?: string;
  /** It is a job on Flink, whose nodes are vertices. */
  isJob?: boolean;
}

export function pipelineGraph(model: Model, pipeline: string): Graph {
  const path = ["pipelines", pipeline];
  return { name: pipeline, pipeline, path, isJob: model.text(...path, "target") === "flink" };
}

export const memberGraph = (family: string, member: string): Graph => ({
  name: `family ${family}/${member}`,
  family,
  path: ["families", family, "members", member, "pipeline"],
});

export function subPipelines(model: Model, family: string): string[] {
  return model.keys("families", family, "members").filter((member) => model.get(...memberGraph(family, member).path));
}

export function graphs(model: Model): Graph[] {
  const inner = model.keys("families").flatMap((family) => subPipelines(model, family).map((member) => memberGraph(family, member)));
  return [...model.keys("pipelines").map((pipeline) => pipelineGraph(model, pipeline)), ...inner];
}

export const nodePath = (graph: Graph, node: string): Path => [...graph.path, "nodes", node];

export const figuresPath = (graph: Graph, node: string): Path => ["performance", "pipelines", graph.name, "nodes", node];

/** The keys that make a node of each kind. */
const marks = {
  source: ["source"],
  sink: ["sink"],
  family: ["family"],
  filter: ["filter"],
  map: ["map", "keep"],
  window: ["window", "aggregate"],
};

export type Kind = keyof typeof marks | "vertex" | "node" | "input" | "output";

/** A card on the canvas: a node or, in a sub-pipeline, an input or output of its family. */
export interface Step {
  name: string;
  kind: Kind;
  detail: string;
  inputs: Input[];
  /** How each output is written under from. */
  outputs: string[];
}

export interface Input {
  /** Empty for the only one. */
  name: string;
  path: Path;
  from: string[];
}

export const isNode = (step: Step) => step.kind !== "input" && step.kind !== "output";

export const familyNamed = (components: Schemas["Components"], name?: string) => components.families.find((family) => family.name === name);

export function stepsOf(model: Model, graph: Graph, components: Schemas["Components"]): Step[] {
  const nodes = entries(model.get(...graph.path, "nodes")).map((node) => stepOf(graph, node, components));
  const { inputs = [], outputs = [] } = familyNamed(components, graph.family) ?? {};
  const entrances = inputs.map(({ name }): Step => ({ name, kind: "input", detail: "of the family", inputs: [], outputs: [name] }));
  const exits = outputs.map(({ name }): Step => {
    const path = [...graph.path, "output"];
    if (outputs.length > 1 || model.get(...path, name)) path.push(name);
    const unsaid = nodes.some((node) => node.name === name) ? [name] : [];
    const from = model.get(...path) ? texts(model.get(...path)) : unsaid;
    return { name: `→ ${name}`, kind: "output", detail: "of the family", inputs: [{ name: "", path, from }], outputs: [] };
  });
  return [...entrances, ...nodes, ...exits];
}

function stepOf(graph: Graph, node: Tree, components: Schemas["Components"]): Step {
  const name = keyOf(node);
  const kind = (Object.entries(marks).find(([, keys]) => keys.some((key) => at(node, key)))?.[0] ??
    (graph.isJob ? "vertex" : "node")) as Kind;
  const family = familyNamed(components, at(node, "family")?.text);
  const from = at(node, "from");
  const declared = family && family.inputs.length > 1 ? family.inputs.map((port) => port.name) : [];
  const named = [...new Set([...declared, ...entries(from).map(keyOf)])];
  const path = [...nodePath(graph, name), "from"];
  const inputs = named.length
    ? named.map((input) => ({ name: input, path: [...path, input], from: texts(at(from, input)) }))
    : [{ name: "", path, from: texts(from) }];
  const outputs = family && family.outputs.length > 1 ? family.outputs.map((port) => `${name}.${port.name}`) : [name];
  const computed = [...entries(at(node, "map")).map(keyOf), ...texts(at(node, "keep"))].join(", ");
  const detail = [at(node, kind)?.text, at(node, "algorithm")?.text, computed].filter(Boolean).join(" · ");
  return { name, kind, detail, inputs: kind === "source" ? [] : inputs, outputs: kind === "sink" ? [] : outputs };
}

/** The node that a name under from, or under steers, is about. */
export const senderOf = (from: string) => from.split(".")[0] ?? "";

export const feed = (model: Model, input: Input, from: string[]) =>
  from.length ? model.set(input.path, oneOrList([...new Set(from)])) : model.clear(input.path);

/** Takes out the names under from for which `gone` holds. */
export function disconnect(model: Model, steps: Step[], gone: (from: string, input: Input, to: Step) => boolean): Model {
  for (const step of steps) {
    for (const input of step.inputs) {
      const kept = input.from.filter((from) => !gone(from, input, step));
      if (kept.length < input.from.length) model = feed(model, input, kept);
    }
  }
  return model;
}

export function removeNode(model: Model, graph: Graph, steps: Step[], node: string): Model {
  model = disconnect(model, steps, (from) => senderOf(from) === node);
  for (const { name } of steps) model = model.clear([...figuresPath(graph, name), "from", node]);
  return model.remove(nodePath(graph, node)).clear(figuresPath(graph, node));
}

export function renameNode(model: Model, graph: Graph, steps: Step[], node: string, name: string): Model {
  const respelt = (from: string) => (senderOf(from) === node ? name + from.slice(node.length) : from);
  for (const step of steps) {
    for (const input of step.inputs) if (input.from.map(senderOf).includes(node)) model = feed(model, input, input.from.map(respelt));
    const steers = [...nodePath(graph, step.name), "steers"];
    if (senderOf(model.text(...steers)) === node) model = model.set(steers, text(respelt(model.text(...steers))));
    model = model.rename([...figuresPath(graph, step.name), "from", node], name);
  }
  return model.rename(nodePath(graph, node), name).rename(figuresPath(graph, node), name);
}

/** Renames a type or a family, also where it is used. */
export function renameDefinition(model: Model, section: "types" | "families", old: string, name: string): Model {
  const key = section === "types" ? "type" : "family";
  const uses = graphs(model).flatMap((graph) => model.keys(...graph.path, "nodes").map((node) => [...nodePath(graph, node), key]));
  for (const family of section === "types" ? model.keys("families") : []) {
    for (const side of ["input", "output"]) {
      const several = ["families", family, `${side}s`];
      uses.push(["families", family, side], ...model.keys(...several).map((port) => [...several, port]));
    }
  }
  for (const path of uses) if (model.text(...path) === old) model = model.set(path, text(name));
  return model.rename([section, old], name);
}
