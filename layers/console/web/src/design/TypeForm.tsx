import { Field, Panel } from "../ui/parts";
import { useDraft } from "./draft";
import { Entries, Name, Setting } from "./fields";
import { renameDefinition } from "./graph";
import { list, text, texts, type Path } from "./tree";
import { show } from "./view";

const scalars = ["bool", "int", "float", "string", "bytes", "timestamp"];
const fieldTypes = [...scalars, ...scalars.map((scalar) => `[${scalar}]`)];

function Fields({ path, label }: { path: Path; label: string }) {
  const { model, edit } = useDraft();
  return (
    <Entries path={path} label={label} noun="field" fresh={text("string")} required ordered>
      {(own, name) => {
        const tree = model.get(...own);
        const type = tree?.shape === "list" ? `[${texts(tree).join()}]` : (tree?.text ?? "");
        const choose = (next: string) => edit((model) => model.set(own, next.startsWith("[") ? list([next.slice(1, -1)]) : text(next)));
        return (
          <select aria-label={`Type of ${name}`} value={type} onChange={(event) => choose(event.target.value)}>
            {[...new Set([...fieldTypes, type])].map((each) => (
              <option key={each}>{each}</option>
            ))}
          </select>
        );
      }}
    </Entries>
  );
}

/** A place where a type is wanted: its name, or the fields if they are written there. */
export function TypeSetting({ path, label }: { path: Path; label: string }) {
  const { model } = useDraft();
  if (model.get(...path)?.shape === "mapping") return <Fields path={path} label={label} />;
  return <Setting path={path} label={label} choices={model.keys("types")} required />;
}

export function TypeForm({ name }: { name: string }) {
  const { model, edit } = useDraft();
  const rename = (next: string) => {
    edit((model) => renameDefinition(model, "types", name, next));
    show({ type: next });
  };
  const remove = (
    <button className="danger" onClick={() => edit((model) => model.clear(["types", name]))}>
      Remove type
    </button>
  );
  return (
    <Panel title={`Type ${name}`} actions={remove} className="design-sheet">
      <div className="stack">
        <Field label="Name">
          <Name label="Name" name={name} taken={model.keys("types")} onRename={rename} />
        </Field>
        <Fields path={["types", name]} label="Fields" />
      </div>
    </Panel>
  );
}
