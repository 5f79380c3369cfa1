import { useState, type ReactNode } from "react";
import type { Schemas } from "../api/client";
import { useCommand, usePolicy } from "../api/live";
import { useObservables } from "../api/observables";
import { useSession } from "../api/session";
import { Empty } from "../ui/parts";
import { Place } from "./Place";

export function Settings() {
  const policy = usePolicy().data;
  if (!policy) return null;
  const settings = policy.details.settings?.toSorted((a, b) => a.name.localeCompare(b.name)) ?? [];
  if (settings.length === 0) return <Empty>The scripts declare no settings.</Empty>;
  return (
    <ul className="decide-list">
      {settings.map(({ name, doc, place, value, min, max, default: usual }) => (
        <NumberRow
          key={name}
          command="settings"
          name={name}
          place={place}
          value={value}
          min={min}
          max={max}
          resettable={policy.settings?.[name] !== undefined}
        >
          {doc && <small>{doc}</small>}
          <small>
            {[`Default ${usual}`, min !== undefined && `at least ${min}`, max !== undefined && `at most ${max}`].filter(Boolean).join(", ")}
          </small>
        </NumberRow>
      ))}
    </ul>
  );
}

export function Weights({ weights = {} }: { weights?: Record<string, number> }) {
  const docs = new Map<string, string | undefined>(Object.keys(weights).map((name) => [name, undefined]));
  for (const { name, doc } of useObservables()) docs.set(name, doc);
  return (
    <>
      <p className="decide-note muted">Scripts rank algorithms by these. Below 0, lower is better.</p>
      <ul className="decide-list">
        {[...docs].map(([name, doc]) => (
          <NumberRow key={name} command="weights" name={name} value={weights[name]} resettable={name in weights}>
            {doc && <small>{doc}</small>}
          </NumberRow>
        ))}
      </ul>
    </>
  );
}

interface Props {
  command: "settings" | "weights";
  name: string;
  place?: Schemas["Place"];
  value?: number;
  min?: number;
  max?: number;
  resettable: boolean;
  children: ReactNode;
}

/** A number that follows the host until something is typed over it. Enter sets it, and Escape takes the typing back. */
function NumberRow({ command, name, place, value, min, max, resettable, children }: Props) {
  const allowed = useSession().may(command);
  const order = useCommand();
  const [typed, setTyped] = useState<string>();
  const set = (text: string) => order.mutate({ command: [command, `${name}=${text}`] }, { onSuccess: () => setTyped(undefined) });
  return (
    <li className="decide-number">
      <p className="row">
        <strong>{name}</strong>
        {place && <Place place={place} />}
      </p>
      <form
        onSubmit={(event) => {
          event.preventDefault();
          if (typed) set(typed);
        }}
      >
        <input
          type="number"
          step="any"
          aria-label={name}
          placeholder="none"
          required={typed !== undefined}
          disabled={!allowed}
          min={min}
          max={max}
          value={typed ?? value ?? ""}
          onChange={(event) => setTyped(event.target.value)}
          onKeyDown={(event) => event.key === "Escape" && setTyped(undefined)}
        />
        {typed !== undefined && (
          <button className="primary" aria-label={`Set ${name}`}>
            Set
          </button>
        )}
        {allowed && resettable && typed === undefined && (
          <button type="button" className="quiet" aria-label={`Reset ${name}`} onClick={() => set("default")}>
            Reset
          </button>
        )}
      </form>
      <div>{children}</div>
    </li>
  );
}
