import type { Schemas } from "../api/client";
import { Field, Panel } from "../ui/parts";
import { useDraft } from "./draft";
import { groupings } from "./FamilyForm";
import { Entries, Faults, Group, Name, OtherKeys, ParamSetting, Rules, Setting, Strays } from "./fields";
import {
  familyNamed,
  feed,
  figuresPath,
  isNode,
  nodePath,
  removeNode,
  renameNode,
  type Graph,
  type Input,
  type Kind,
  type Step,
} from "./graph";
import { mapping, type Path } from "./tree";
import { TypeSetting } from "./TypeForm";
import { selection } from "./view";

/** The parameters of a source or sink that may stand beside with. */
const besideWith = ["format", "pace", "lateness"];

const keysOfKind: Partial<Record<Kind, string[]>> = {
  source: ["source", "type", "time", "defaults", "volume", "with", ...besideWith],
  sink: ["sink", "with", ...besideWith],
  family: ["family", "algorithm", "key", "grouping", "with", "steers"],
  filter: ["filter"],
  map: ["map", "keep"],
  window: ["window", "advance", "key", "aggregate"],
};

interface Props {
  graph: Graph;
  steps: Step[];
  step: Step;
  onRename: (old: string, name: string) => void;
}

export function NodeForm({ graph, steps, step, onRename }: Props) {
  const { edit, review } = useDraft();
  const path = nodePath(graph, step.name);
  const ports = review.ports[`${graph.name}/${step.name}`];
  const inputs = step.inputs.map((input) => <Senders key={input.name} input={input} steps={steps} />);
  if (!isNode(step)) {
    const family = familyNamed(review.components, graph.family);
    const own = (step.kind === "input" ? family?.inputs : family?.outputs)?.filter((port) => step.name.split(" ").at(-1) === port.name);
    return (
      <Panel title={`The family's ${step.kind}`} className="design-inspector">
        <div className="stack">
          {inputs}
          <Records title="Fields" ports={own} />
        </div>
      </Panel>
    );
  }
  const rename = (name: string) => {
    edit((model) => renameNode(model, graph, steps, step.name, name));
    onRename(step.name, name);
    selection.set({ step: name });
  };
  const actions = (
    <>
      <button className="danger" onClick={() => edit((model) => removeNode(model, graph, steps, step.name))}>
        Remove node
      </button>
      <button className="quiet" aria-label="Close the node" onClick={() => selection.set({})}>
        ×
      </button>
    </>
  );
  const fields = ports?.inputs?.[0]?.schema?.map((field) => field.name) ?? [];
  return (
    <Panel title={step.kind.charAt(0).toUpperCase() + step.kind.slice(1)} actions={actions} className="design-inspector">
      <div className="stack">
        <Field label="Name">
          <Name label="Name" name={step.name} taken={steps.map(({ name }) => name)} onRename={rename} />
          <Faults path={path} />
        </Field>
        {inputs}
        <Records title="Takes" ports={step.kind === "family" ? undefined : ports?.inputs} />
        <Work path={path} kind={step.kind} fields={fields} />
        <Records title="Gives" ports={step.kind === "filter" ? undefined : ports?.outputs} />
        {graph.pipeline && <Running graph={graph} step={step} />}
        <OtherKeys path={path} known={["from", "parallelism", "constraints", "offer", ...(keysOfKind[step.kind] ?? [])]} />
      </div>
    </Panel>
  );
}

/** The flows into an input, which so can be drawn by keyboard. */
function Senders({ input, steps }: { input: Input; steps: Step[] }) {
  const { edit } = useDraft();
  const label = input.name ? `Input ${input.name} reads from` : "Reads from";
  const offered = steps.flatMap((step) => step.outputs).filter((output) => !input.from.includes(output));
  const connect = (from: string[]) => edit((model) => feed(model, input, from));
  return (
    <div className="field" role="group" aria-label={label}>
      <span>{label}</span>
      <div className="row design-senders">
        {input.from.map((from) => (
          <button key={from} aria-label={`Disconnect ${from}`} onClick={() => connect(input.from.filter((other) => other !== from))}>
            <span className="clipped">{from}</span> ×
          </button>
        ))}
        <select aria-label={label} value="" onChange={(event) => connect([...input.from, event.target.value])}>
          <option value="">Connect…</option>
          {offered.map((output) => (
            <option key={output}>{output}</option>
          ))}
        </select>
      </div>
      <Faults path={input.path} />
    </div>
  );
}

function Records({ title, ports }: { title: string; ports?: Schemas["Port"][] | null }) {
  return ports
    ?.filter((port) => port.schema?.length)
    .map((port) => (
      <div key={port.name} className="field">
        <span>{ports.length > 1 ? `${title}, as ${port.name}` : title}</span>
        <ul className="design-record">
          {port.schema?.map((field) => (
            <li key={field.name}>
              {field.name} <span className="muted">{field.type || "?"}</span>
            </li>
          ))}
        </ul>
      </div>
    ));
}

function Work({ path, kind, fields }: { path: Path; kind: Kind; fields: string[] }) {
  const { model, review } = useDraft();
  const { components } = review;
  const key = (
    <Setting path={[...path, "key"]} label="Key" many="or one" suggestions={fields} hint="The fields by which state is divided." />
  );
  switch (kind) {
    case "source":
    case "sink": {
      const all = components[`${kind}s`];
      const connector = all.find(({ name }) => name === model.text(...path, kind));
      return (
        <>
          <Setting path={[...path, kind]} label="Connector" choices={all.map(({ name }) => name)} hint={connector?.doc} required />
          {kind === "source" && !connector?.output && <TypeSetting path={[...path, "type"]} label="Type" />}
          {connector?.output && <Strays path={path} keys={["type"]} />}
          {kind === "source" && <Setting path={[...path, "time"]} label="Event time" placeholder="its only timestamp" />}
          <Parameters path={path} params={connector?.params ?? []} />
          <Strays path={path} keys={besideWith.filter((key) => !connector?.params?.some(({ name }) => name === key))} />
        </>
      );
    }
    case "family": {
      const family = familyNamed(components, model.text(...path, "family"));
      const member = family?.members.find(({ name }) => name === model.text(...path, "algorithm"));
      return (
        <>
          <Setting
            path={[...path, "family"]}
            label="Family"
            choices={components.families.map(({ name }) => name)}
            hint={family?.doc}
            required
          />
          <Records title="Needs" ports={family?.inputs} />
          <Setting
            path={[...path, "algorithm"]}
            label="Algorithm"
            choices={family?.members.map(({ name }) => name)}
            placeholder="the policy chooses"
            hint={member && `${member.doc}${member.approximate ? " It is approximate." : ""}`}
          />
          {key}
          <Setting path={[...path, "grouping"]} label="Grouping" choices={groupings} placeholder="automatic" />
          <Parameters path={path} params={family?.params ?? []} />
        </>
      );
    }
    case "filter":
      return (
        <Setting
          path={[...path, "filter"]}
          label="Condition"
          placeholder="price > 0"
          hint="Records for which it holds are kept."
          required
          code
        />
      );
    case "map":
      return (
        <>
          <Entries
            path={[...path, "map"]}
            label="Computes"
            noun="field"
            hint="Each has an expression, as in price * volume."
            ordered
            required={!model.get(...path, "keep")}
          />
          <Setting path={[...path, "keep"]} label="Keeps" placeholder="all fields" many="always" required={!model.get(...path, "map")} />
        </>
      );
    case "window":
      return (
        <>
          <div className="design-columns">
            <Setting path={[...path, "window"]} label="Length" placeholder="1m" required />
            <Setting path={[...path, "advance"]} label="Advance" placeholder="its length" />
          </div>
          {key}
          <Entries path={[...path, "aggregate"]} label="Aggregates" noun="result" hint="As in count(), or sum(price * volume)." ordered />
        </>
      );
    default:
      return null;
  }
}

function Parameters({ path, params }: { path: Path; params: Schemas["Param"][] }) {
  const { model } = useDraft();
  const names = params.map(({ name }) => name);
  const placeOf = (name: string) => (besideWith.includes(name) && model.get(...path, name) ? [...path, name] : [...path, "with", name]);
  if (names.length === 0 && !model.get(...path, "with")) return null;
  return (
    <Group title="Parameters">
      {params.map((param) => (
        <ParamSetting key={param.name} path={placeOf(param.name)} param={param} />
      ))}
      <OtherKeys path={[...path, "with"]} known={names} />
    </Group>
  );
}

function Running({ graph, step: { name, kind } }: { graph: Graph; step: Step }) {
  const { model } = useDraft();
  const path = nodePath(graph, name);
  const divided = ["family", "window", "vertex", "node"].includes(kind) || model.get(...path, "parallelism");
  const rare = ["constraints", "offer", "steers", "defaults", "volume"].some((key) => model.get(...path, key));
  return (
    <>
      <Group title="Performance">
        {divided && <Tasks path={[...path, "parallelism"]} most={graph.isJob ? "the job's" : "8"} />}
        <Setting
          path={[...figuresPath(graph, name), "demand"]}
          label="Demand"
          placeholder="as measured"
          hint="The time for one record, as in 2ms. For predictions."
        />
      </Group>
      <Group title="More" folded={!rare}>
        <Rules path={[...path, "constraints"]} />
        {["source", "sink", "family"].includes(kind) && (
          <Setting path={[...path, "offer"]} label="Offers" many="or one" hint="Parameters that applications may ask to change." />
        )}
        {kind === "family" && <Setting path={[...path, "steers"]} label="Steers" hint="A source's list of keys, as in ticks.subscribe." />}
        {kind === "source" && <Entries path={[...path, "defaults"]} label="Defaults of optional fields" noun="default" />}
        {kind === "source" && (
          <Entries path={[...path, "volume"]} label="Forecast of its volume" noun="option" hint="Such as key, step and history." />
        )}
      </Group>
    </>
  );
}

export function Tasks({ path, most }: { path: Path; most: string }) {
  const { model, edit } = useDraft();
  const fixed = model.get(...path);
  if (fixed?.shape === "text") {
    return (
      <div className="design-other">
        <Setting path={path} label="Tasks, fixed" />
        <button onClick={() => edit((model) => model.set(path, mapping({ desired: { shape: "text", text: fixed.text } })))}>
          Let them vary
        </button>
      </div>
    );
  }
  return (
    <div className="field">
      <div className="design-tasks">
        <Setting path={[...path, "min"]} label="Fewest tasks" placeholder="1" />
        <Setting path={[...path, "desired"]} label="Desired" placeholder={model.text(...path, "min") || "1"} />
        <Setting path={[...path, "max"]} label="Most" placeholder={most} />
      </div>
      <Faults path={path} />
    </div>
  );
}
