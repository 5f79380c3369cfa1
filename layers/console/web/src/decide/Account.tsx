import type { ReactNode } from "react";
import { ending, type Decision } from "../api/decisions";
import { formatOf } from "../api/observables";
import { clock, duration, number } from "../ui/format";
import { Badge } from "../ui/parts";
import { Place, SourceLine } from "./Place";

export function author({ trigger, operator, strategy, tactic }: Decision) {
  if (trigger === "order") return operator ?? "an operator";
  if (trigger === "save") return "a save of the scripts";
  return strategy ? [strategy, tactic].filter(Boolean).join(" › ") : "the host";
}

const effects = new Map([
  ["yes", "It helped"],
  ["no", "It did not help"],
]);

const joined = (...parts: (string | undefined)[]) => parts.filter(Boolean).join(": ");

/** All that is known of a decision. */
export function Account({ decision }: { decision: Decision }) {
  const { outcome, effect, fault, place, repeats = 0, since } = decision;
  return (
    <dl className="decide-account">
      <Part name="Why">{decision.reason}</Part>
      <Part name="On">
        {joined(decision.trigger, decision.detail)}
        {repeats > 1 && since && `, ${repeats} times since ${clock(since)}`}
      </Part>
      <Part name="Script">
        {place && (
          <>
            <Place place={place} /> <small>revision {decision.policy_revision}</small>
            <SourceLine place={place} revision={decision.policy_revision} />
          </>
        )}
      </Part>
      <Part name="Values">{decision.read && <Readings decision={decision} />}</Part>
      <Part name="Candidates">{decision.candidates && <Candidates decision={decision} />}</Part>
      <Part name="Outcome">{outcome && joined(`${ending(decision).text} after ${duration(outcome.took_ns / 1e9)}`, outcome.reason)}</Part>
      <Part name="Effect">{effect && joined(effects.get(effect.helped ?? "") ?? "Not known", effect.reason)}</Part>
      <Part name="Fault">
        {fault && (
          <>
            <Place place={fault.place} /> {fault.message}
          </>
        )}
      </Part>
      <Part name="Log">{decision.logged && <pre>{decision.logged.join("\n")}</pre>}</Part>
    </dl>
  );
}

function Part({ name, children }: { name: string; children: ReactNode }) {
  if (!children) return null;
  return (
    <>
      <dt>{name}</dt>
      <dd>{children}</dd>
    </>
  );
}

function Readings({ decision }: { decision: Decision }) {
  const subjects = Map.groupBy(decision.read ?? [], ({ subject }) => subject);
  return [...subjects].map(([subject, readings]) => (
    <p key={subject} className="decide-readings">
      <small>{subject || "cluster"}</small>
      {readings.map(({ name, value }, at) => (
        <span key={at} title={String(value)}>
          {name} <strong>{formatOf(name, subject)(value)}</strong>
        </span>
      ))}
    </p>
  ));
}

function Candidates({ decision }: { decision: Decision }) {
  return (
    <table>
      <tbody>
        {decision.candidates?.map(({ name, commands, score, lost }, at) => (
          <tr key={at}>
            <th scope="row">{name}</th>
            <td>
              {lost ? <span className="muted">{lost}</span> : <Badge tone="accent">chosen</Badge>} <code>{commands?.join(", ")}</code>
            </td>
            <td className="numeric">{score !== undefined && `score ${number(score)}`}</td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}
