import { useState } from "react";
import { href } from "../shell/route";
import { Badge, Callout, Dialog, Field, Panel } from "../ui/parts";
import { useDraft } from "./draft";
import { familyNamed, memberGraph, subPipelines } from "./graph";
import { mapping, text, type Path, type Tree } from "./tree";
import { selection, show } from "./view";

const sections = { pipeline: "pipelines", type: "types", family: "families" };
type Noun = keyof typeof sections;

/** The parts of the model. `current` is the address of the one on view. */
export function Outline({ current }: { current: string }) {
  const { model, review } = useDraft();
  const [adding, setAdding] = useState<Noun>();
  const link = (title: string, params: Record<string, string>, path?: Path) => {
    const faults = review.faults.filter((fault) => path?.every((key, at) => fault.path[at] === key)).length;
    const address = href("design", params);
    return (
      <a
        key={address}
        href={address}
        aria-label={title}
        aria-current={address === current}
        className={params.member && "inner"}
        onClick={() => selection.set({})}
      >
        <span className="clipped">{title}</span>
        {faults > 0 && <Badge tone="bad">{faults}</Badge>}
      </a>
    );
  };
  return (
    <Panel title="Model" className="design-outline" flush>
      {(Object.keys(sections) as Noun[]).map((noun) => (
        <nav key={noun} aria-label={sections[noun]}>
          <div className="row spread">
            <h3>{sections[noun]}</h3>
            <button className="quiet" aria-label={`New ${noun}`} title={`New ${noun}`} onClick={() => setAdding(noun)}>
              +
            </button>
          </div>
          {model
            .keys(sections[noun])
            .map((name) => [
              link(name, { [noun]: name }, [sections[noun], name]),
              noun === "family" &&
                subPipelines(model, name).map((member) => link(member, { family: name, member }, memberGraph(name, member).path)),
            ])}
        </nav>
      ))}
      <nav aria-label="whole model">
        {link("Resources and rules", { view: "resources" }, ["resources"])}
        {link("Statistics", { view: "statistics" })}
      </nav>
      {adding && <NewPart noun={adding} onClose={() => setAdding(undefined)} />}
    </Panel>
  );
}

function NewPart({ noun, onClose }: { noun: Noun; onClose: () => void }) {
  const { model, edit, review } = useDraft();
  const [typed, setTyped] = useState("");
  const name = typed.trim();
  const taken = model.keys(sections[noun]).includes(name);
  const type = text(model.keys("types")[0] ?? "");
  const beginnings: Record<Noun, Tree> = {
    pipeline: mapping({ nodes: mapping() }),
    type: mapping({ time: text("timestamp") }),
    family: familyNamed(review.components, name) ? mapping() : mapping({ input: type, output: type }),
  };
  const add = () => {
    edit((model) => model.set([sections[noun], name], beginnings[noun]));
    show({ [noun]: name });
    onClose();
  };
  const hints = {
    pipeline: "Letters, digits, _ and -.",
    type: undefined,
    family: "Give the name of a shipped family to add members to that.",
  };
  return (
    <Dialog title={`New ${noun}`} action="Add" busy={taken || !name} onSubmit={add} onClose={onClose}>
      <Field label="Name" hint={hints[noun]}>
        <input value={typed} spellCheck={false} onChange={(event) => setTyped(event.target.value)} />
      </Field>
      {taken && <Callout>The model has a {noun} of that name.</Callout>}
    </Dialog>
  );
}
