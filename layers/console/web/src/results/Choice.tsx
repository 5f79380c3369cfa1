/** Picks one of an output's fields or, where `none` names that choice, the empty name. */
export function Choice(props: { label: string; value: string; names: string[]; none?: string; onChange: (name: string) => void }) {
  return (
    <label className="row">
      <span className="muted">{props.label}</span>
      <select value={props.value} onChange={(event) => props.onChange(event.target.value)}>
        {props.none && <option value="">{props.none}</option>}
        {props.names.map((name) => (
          <option key={name}>{name}</option>
        ))}
      </select>
    </label>
  );
}
