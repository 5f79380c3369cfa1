import { useId, useState, type ReactNode } from "react";
import type { Schemas } from "../api/client";
import { notify } from "../ui/notices";
import { Field } from "../ui/parts";
import { useDraft } from "./draft";
import { entries, freeName, keyOf, list, mapping, oneOrList, text, texts, type Path, type Tree } from "./tree";

/** A finding's message without the subject that it begins with. */
export const briefly = ({ message }: Schemas["Finding"]) => message.replace(/^(family |type )?[\w/-]+: /, "");

/** The faults of exactly that value. */
function useFaults(path: Path): string[] {
  const { faults } = useDraft().review;
  const own = faults.filter((fault) => fault.path.length === path.length && fault.path.every((key, at) => key === path[at]));
  return own.map(briefly);
}

export function Faults({ path }: { path: Path }) {
  return useFaults(path).map((message) => (
    <small key={message} className="design-fault">
      {message}
    </small>
  ));
}

interface ValueProps {
  path: Path;
  label: string;
  /** What holds if it is left empty, or else an example. */
  placeholder?: string;
  /** The only values that it can have. */
  choices?: string[];
  suggestions?: string[];
  /** It takes several values, between commas; a single one is written as a list only if this is "always". */
  many?: "always" | "or one";
  /** Its key stays when it is empty. */
  required?: boolean;
  /** It is taken only once it is complete. */
  patient?: boolean;
  code?: boolean;
}

/** The control for one value of the model. */
export function Value({ path, label, placeholder, choices, suggestions, many, required, patient, code }: ValueProps) {
  const { model, edit } = useDraft();
  const [typed, setTyped] = useState<string>();
  const options = useId();
  const tree = model.get(...path);
  const shown = texts(tree).join(", ");
  const common = { "aria-label": label, "aria-invalid": useFaults(path).length > 0 };
  const take = (value: string) => {
    const items = value.split(",").flatMap((item) => item.trim() || []);
    const several = many === "always" || (!many && tree?.shape === "list") ? list : many && oneOrList;
    edit((model) => (value.trim() || required ? model.set(path, several?.(items) ?? text(value.trim())) : model.clear(path)), path);
  };
  if (choices) {
    return (
      <select {...common} value={shown} onChange={(event) => take(event.target.value)}>
        {(!required || !shown) && <option value="">{placeholder ? `(${placeholder})` : ""}</option>}
        {[...new Set([...choices, shown])].filter(Boolean).map((choice) => (
          <option key={choice}>{choice}</option>
        ))}
      </select>
    );
  }
  return (
    <>
      <input
        {...common}
        className={code ? "design-code" : undefined}
        value={typed ?? shown}
        placeholder={placeholder}
        list={suggestions && options}
        spellCheck={false}
        autoComplete="off"
        onChange={({ target }) => {
          setTyped(target.value);
          if (!patient) take(target.value);
        }}
        onBlur={() => {
          if (patient && typed !== undefined) take(typed);
          setTyped(undefined);
        }}
      />
      {suggestions && (
        <datalist id={options}>
          {suggestions.map((suggestion) => (
            <option key={suggestion}>{suggestion}</option>
          ))}
        </datalist>
      )}
    </>
  );
}

/** A labelled value with its faults. One that is written as a mapping is shown as such. */
export function Setting({ hint, ...props }: ValueProps & { hint?: string }) {
  if (useDraft().model.get(...props.path)?.shape === "mapping") return <Entries path={props.path} label={props.label} noun="entry" />;
  return (
    <Field label={props.label} hint={hint}>
      <Value {...props} />
      <Faults path={props.path} />
    </Field>
  );
}

export const yesOrNo = ["true", "false"];

/** The setting that a parameter's declaration calls for. */
export function ParamSetting({ path, param }: { path: Path; param: Schemas["Param"] }) {
  const range = [param.min && `at least ${param.min}`, param.max && `at most ${param.max}`];
  const facts = [param.type, ...range, param.required && "required"].filter(Boolean).join(", ");
  const choices = param.type === "bool" ? yesOrNo : (param.one_of ?? undefined);
  return (
    <Setting
      path={path}
      label={param.name}
      placeholder={param.default}
      choices={choices}
      hint={choices ? param.doc : `${param.doc ?? ""} (${facts})`}
    />
  );
}

/** A key, which changes when Enter is pressed or the focus leaves. */
export function Name(props: { label: string; name: string; taken: string[]; onRename: (name: string) => void }) {
  const [typed, setTyped] = useState<string>();
  const finish = () => {
    const name = typed?.trim();
    setTyped(undefined);
    if (!name || name === props.name) return;
    if (props.taken.includes(name)) notify(`The name ${name} is taken.`, "bad");
    else props.onRename(name);
  };
  return (
    <input
      aria-label={props.label}
      value={typed ?? props.name}
      spellCheck={false}
      autoComplete="off"
      onChange={(event) => setTyped(event.target.value)}
      onBlur={finish}
      onKeyDown={(event) => event.key === "Enter" && finish()}
    />
  );
}

export function Group(props: { title: string; folded?: boolean; children: ReactNode }) {
  const [open, setOpen] = useState(!props.folded);
  return (
    <details className="design-group" open={open} onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>{props.title}</summary>
      <div className="stack">{props.children}</div>
    </details>
  );
}

interface EntriesProps {
  path: Path;
  label: string;
  /** What one entry is. */
  noun: string;
  hint?: string;
  /** The value of a new entry. */
  fresh?: Tree;
  /** The mapping stays when its last entry goes. */
  required?: boolean;
  ordered?: boolean;
  /** Makes what stands beside a name, or with `wide` below it. */
  children?: (path: Path, name: string) => ReactNode;
  wide?: boolean;
}

/** A mapping whose keys the user chooses. Without children, it edits whatever that holds. */
export function Entries({ path, label, noun, hint, fresh = text(""), required, ordered, children, wide }: EntriesProps) {
  const { model, edit } = useDraft();
  const all = entries(model.get(...path));
  const names = all.map(keyOf);
  const add = (value: Tree) => edit((model) => model.set([...path, freeName(noun, names)], value));
  return (
    <div className="field design-entries" role="group" aria-label={label}>
      <span>{label}</span>
      {all.map((entry, position) => {
        const [name, own, title] = [keyOf(entry), [...path, keyOf(entry)], `${noun} ${position + 1}`];
        const nested = !children && entry.shape === "mapping";
        const remove = () => edit((model) => (names.length > 1 || required ? model.remove(own) : model.clear(path)));
        const value =
          children?.(own, name) ??
          (nested ? <Entries path={own} label="" noun="entry" required /> : <Value path={own} label={`Value of ${title}`} required code />);
        return (
          <div key={position} className={wide || nested ? "design-entry wide" : "design-entry"}>
            <Name label={`Name of ${title}`} name={name} taken={names} onRename={(next) => edit((model) => model.rename(own, next))} />
            {!wide && !nested && value}
            {ordered && (
              <button
                className="quiet"
                aria-label={`Move ${title} up`}
                disabled={position === 0}
                onClick={() => edit((model) => model.moveUp(own))}
              >
                ↑
              </button>
            )}
            <button className="quiet" aria-label={`Remove ${title}`} onClick={remove}>
              ×
            </button>
            {!nested && <Faults path={own} />}
            {(wide || nested) && <div className="design-within">{value}</div>}
          </div>
        );
      })}
      <Faults path={path} />
      {hint && <small>{hint}</small>}
      <div className="row">
        <button onClick={() => add(fresh)}>Add {noun}</button>
        {!children && noun === "entry" && <button onClick={() => add(mapping())}>Add group</button>}
      </div>
    </div>
  );
}

export function Rules({ path }: { path: Path }) {
  if (useDraft().model.get(...path)?.shape === "list") return <Setting path={path} label="Constraints" many="always" code />;
  return <Entries path={path} label="Constraints" noun="rule" hint="On observables, as in backlog < 10 * input_rate." />;
}

/** Whatever a mapping holds that its form has no field for, so that nothing is out of reach. */
export function OtherKeys({ path, known }: { path: Path; known: string[] }) {
  const { model } = useDraft();
  return <Strays path={path} keys={model.keys(...path).filter((key) => !known.includes(key))} />;
}

/** Those of some keys that are there, to be changed or removed. */
export function Strays({ path, keys }: { path: Path; keys: string[] }) {
  const { model, edit } = useDraft();
  return keys
    .filter((key) => model.get(...path, key))
    .map((key) => (
      <div key={key} className="design-other">
        <Setting path={[...path, key]} label={key} required />
        <button className="quiet" aria-label={`Remove ${key}`} onClick={() => edit((model) => model.clear([...path, key]))}>
          ×
        </button>
      </div>
    ));
}
