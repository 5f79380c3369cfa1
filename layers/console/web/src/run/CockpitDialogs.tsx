import { useState } from "react";
import type { Schemas } from "../api/client";
import { useObservables } from "../api/observables";
import { Dialog, Field } from "../ui/parts";
import type { OpenCockpit } from "./cockpit";
import { partsOf, seriesOf, subjectsOf } from "./series";

interface Props {
  cockpit: OpenCockpit;
  onClose: () => void;
}

export function SaveDialog({ cockpit, onClose }: Props) {
  const [typed, setTyped] = useState(cockpit.name);
  const name = typed.trim();
  const replaces = name !== cockpit.name && cockpit.names.includes(name);
  const save = () => {
    cockpit.save(name);
    onClose();
  };
  return (
    <Dialog title="Save the cockpit" action={replaces ? "Replace" : "Save"} onSubmit={save} onClose={onClose}>
      <Field label="Name" hint={replaces ? "There is a cockpit of that name." : "The host keeps it, for all designers and managers."}>
        <input required pattern=".*\S.*" maxLength={60} value={typed} onChange={(event) => setTyped(event.target.value)} />
      </Field>
    </Dialog>
  );
}

export function DeleteDialog({ cockpit, onClose }: Props) {
  const remove = () => {
    cockpit.remove();
    onClose();
  };
  return (
    <Dialog title={`Delete the cockpit ${cockpit.name}?`} action="Delete" onSubmit={remove} onClose={onClose}>
      <p>It goes for everyone who uses this host.</p>
    </Dialog>
  );
}

/** Adds a series to a chart, or with the number after the last makes a new one. */
export function SeriesDialog(props: Props & { chart: number; status: Schemas["Status"]; pipeline: string }) {
  const { cockpit, chart, onClose } = props;
  const present = cockpit.charts[chart]?.series ?? [];
  const [chosen, choose] = useState(partsOf(present.at(-1) ?? seriesOf(props.pipeline, "load")));
  const declared = useObservables();
  const subjects = subjectsOf(props.status);
  const isNode = chosen.subject.includes("/");
  const observables = [...new Set([...(subjects.get(chosen.subject) ?? []), ...(isNode ? declared.map(({ name }) => name) : [])])].sort();
  const observable = observables.includes(chosen.observable) ? chosen.observable : (observables[0] ?? "");
  const add = () => {
    cockpit.setChart(chart, [...new Set([...present, seriesOf(chosen.subject, observable)])]);
    onClose();
  };
  return (
    <Dialog title={present.length > 0 ? "Add a line" : "Add a chart"} action="Add" onSubmit={add} onClose={onClose}>
      <Field label="Of">
        <select value={chosen.subject} onChange={(event) => choose({ ...chosen, subject: event.target.value })}>
          {[...subjects.keys()].map((subject) => (
            <option key={subject} value={subject}>
              {subject || "the cluster"}
            </option>
          ))}
        </select>
      </Field>
      <Field label="Observable" hint={isNode && declared.find(({ name }) => name === observable)?.doc}>
        <select required value={observable} onChange={(event) => choose({ ...chosen, observable: event.target.value })}>
          {observables.map((name) => (
            <option key={name}>{name}</option>
          ))}
        </select>
      </Field>
    </Dialog>
  );
}
