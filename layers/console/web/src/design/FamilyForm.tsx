import { useSession } from "../api/session";
import { href } from "../shell/route";
import { Field, Panel } from "../ui/parts";
import { useDraft } from "./draft";
import { Entries, Faults, Group, Name, OtherKeys, Setting, yesOrNo } from "./fields";
import { familyNamed, renameDefinition } from "./graph";
import { mapping, text, type Path } from "./tree";
import { TypeSetting } from "./TypeForm";
import { show } from "./view";

const familyKeys = "input inputs output outputs key grouping time ordered replicated partitions parameters doc members default".split(" ");
const paramTypes = ["bool", "int", "float", "string", "duration", "path"];
export const groupings = ["key", "shuffle", "global", "broadcast", "direct"];

const emptyPipeline = mapping({ nodes: mapping() });

export function FamilyForm({ name }: { name: string }) {
  const { model, edit, review } = useDraft();
  const path = ["families", name];
  const family = familyNamed(review.components, name);
  const members = family?.members.map((member) => member.name) ?? model.keys(...path, "members");
  const rename = (next: string) => {
    edit((model) => renameDefinition(model, "families", name, next));
    show({ family: next });
  };
  const remove = (
    <button className="danger" onClick={() => edit((model) => model.clear(path))}>
      {family?.shipped ? "Remove changes" : "Remove family"}
    </button>
  );
  return (
    <Panel title={`Family ${name}`} actions={remove} className="design-sheet">
      <div className="stack">
        <Faults path={path} />
        {family?.shipped ? (
          <p className="muted">
            {family.doc} It is shipped, so only its members can be changed. They are {members.join(", ")}.
          </p>
        ) : (
          <>
            <Field label="Name">
              <Name
                label="Name"
                name={name}
                taken={[...model.keys("families"), ...review.components.families.map((f) => f.name)]}
                onRename={rename}
              />
            </Field>
            <Declaration path={path} />
          </>
        )}
        <Group title="Members">
          <Setting path={[...path, "default"]} label="Default" choices={members} placeholder="the first" />
          <Entries path={[...path, "members"]} label="Algorithms" noun="member" fresh={mapping({ pipeline: emptyPipeline })} wide>
            {(own, member) => <Member path={own} link={href("design", { family: name, member })} shipped={!!family?.shipped} />}
          </Entries>
        </Group>
        <OtherKeys path={path} known={familyKeys} />
      </div>
    </Panel>
  );
}

function Declaration({ path }: { path: Path }) {
  return (
    <>
      <Setting path={[...path, "doc"]} label="Description" />
      <Group title="Records">
        <div className="design-columns">
          <Ports path={path} side="input" label="Input" only="in" />
          <Ports path={path} side="output" label="Output" only="out" />
        </div>
        <div className="design-columns">
          <Setting path={[...path, "key"]} label="Key" many="or one" hint="The fields by which state is divided." />
          <Setting path={[...path, "time"]} label="Event time" placeholder="the only timestamp" />
          <Setting path={[...path, "grouping"]} label="Grouping" choices={groupings} placeholder="automatic" />
          <Setting path={[...path, "ordered"]} label="Ordered" choices={yesOrNo} placeholder="false" />
          <Setting path={[...path, "replicated"]} label="Replicated" choices={yesOrNo} placeholder="false" />
          <Setting path={[...path, "partitions"]} label="Partitions" placeholder="1024" />
        </div>
      </Group>
      <Group title="Parameters">
        <Entries
          path={[...path, "parameters"]}
          label="What its nodes can set"
          noun="parameter"
          fresh={mapping({ type: text("float") })}
          wide
        >
          {(own) => (
            <div className="design-columns">
              <Setting path={[...own, "type"]} label="Type" choices={paramTypes} required />
              <Setting path={[...own, "default"]} label="Default value" />
              <Setting path={[...own, "required"]} label="Required" choices={yesOrNo} placeholder="false" />
              <Setting path={[...own, "fixed"]} label="Fixed" choices={yesOrNo} placeholder="false" />
              <Setting path={[...own, "min"]} label="At least" />
              <Setting path={[...own, "max"]} label="At most" />
              <Setting path={[...own, "one_of"]} label="One of" many="always" />
              <Setting path={[...own, "doc"]} label="Meaning" />
            </div>
          )}
        </Entries>
      </Group>
    </>
  );
}

/** One side of a family: a single type, or several by name. */
function Ports({ path, side, label, only }: { path: Path; side: string; label: string; only: string }) {
  const { model, edit } = useDraft();
  const [one, several] = [
    [...path, side],
    [...path, `${side}s`],
  ];
  if (model.get(...several)) {
    return (
      <Entries path={several} label={`${label}s`} noun={side} wide>
        {(own) => <TypeSetting path={own} label="Type" />}
      </Entries>
    );
  }
  const named = mapping({ [only]: { ...(model.get(...one) ?? text("")), was: undefined } });
  return (
    <div className="field">
      <TypeSetting path={one} label={label} />
      <div className="row">
        <button onClick={() => edit((model) => model.rename(one, `${side}s`).set(several, named))}>Name its {side}s</button>
      </div>
    </div>
  );
}

function Member({ path, link, shipped }: { path: Path; link: string; shipped: boolean }) {
  const { model, edit } = useDraft();
  const administrator = useSession().is();
  const made = ["pipeline", "plugin"].find((key) => model.get(...path, key)) ?? "";
  const make = (key: string) =>
    edit((model) => {
      const bare = model.remove([...path, made]);
      return key ? bare.set([...path, key], key === "plugin" ? text("") : emptyPipeline) : bare;
    });
  return (
    <div className="stack">
      <div className="design-columns">
        <Field label="Made of" hint={made === "pipeline" && <a href={link}>Draw its nodes</a>}>
          <select value={made} onChange={(event) => make(event.target.value)}>
            <option value="pipeline">a sub-pipeline</option>
            <option value="plugin" disabled={!administrator}>
              a program
            </option>
            <option value="">what is shipped or added</option>
          </select>
        </Field>
        {made === "plugin" && <Setting path={[...path, "plugin"]} label="Program" required patient code />}
        {made === "" && shipped && <Setting path={[...path, "inline"]} label="Inline" choices={yesOrNo} placeholder="false" />}
        <Setting path={[...path, "valid_when"]} label="Valid when" placeholder="always" code />
        <Setting path={[...path, "warm_up"]} label="Warm-up" />
        <Setting path={[...path, "handover"]} label="Handover" choices={["direct", "storage", "warm_up"]} placeholder="direct" />
      </div>
      <OtherKeys path={path} known={["pipeline", "plugin", "inline", "valid_when", "warm_up", "handover"]} />
    </div>
  );
}
