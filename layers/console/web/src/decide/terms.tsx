import type { Schemas } from "../api/client";
import { clock } from "../ui/format";
import { Field } from "../ui/parts";

/** What limits a disable or a freeze, and why it is given. Empty texts mean no limit. */
export interface Terms {
  pipeline: string;
  for: string;
  reason: string;
}

export const noTerms: Terms = { pipeline: "", for: "", reason: "" };

const spans = { "": "until lifted", "5m": "5 minutes", "30m": "30 minutes", "1h": "an hour", "8h": "8 hours", "24h": "a day" };

export function TermsFields({ terms, pipelines, onChange }: { terms: Terms; pipelines: string[]; onChange: (terms: Terms) => void }) {
  const field = (name: keyof Terms) => ({
    value: terms[name],
    onChange: (event: { target: { value: string } }) => onChange({ ...terms, [name]: event.target.value }),
  });
  return (
    <div className="decide-terms">
      <Field label="In">
        <select {...field("pipeline")}>
          <option value="">all pipelines</option>
          {pipelines.map((name) => (
            <option key={name}>{name}</option>
          ))}
        </select>
      </Field>
      <Field label="For">
        <select {...field("for")}>
          {Object.entries(spans).map(([value, text]) => (
            <option key={value} value={value}>
              {text}
            </option>
          ))}
        </select>
      </Field>
      <Field label="Reason">
        <input maxLength={2000} placeholder="for the log" {...field("reason")} />
      </Field>
    </div>
  );
}

/** Words a disable, a freeze or a pin, to follow "Off", "Frozen" or "pinned". */
export function spellTerms({ pipeline, by, until, reason }: Omit<Schemas["Disable"], "since">) {
  return [pipeline && ` in ${pipeline}`, by && ` by ${by}`, until && ` until ${clock(until)}`, reason && `: ${reason}`].join("");
}
