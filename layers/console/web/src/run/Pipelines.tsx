import { useState } from "react";
import type { Schemas } from "../api/client";
import { useCommand } from "../api/live";
import { formatOf } from "../api/observables";
import { useSession } from "../api/session";
import { href, useRoute } from "../shell/route";
import { percent, rate } from "../ui/format";
import { Badge, Dialog, Field, Panel, type Tone } from "../ui/parts";
import { bandOf } from "./load";
import { Meter } from "./Meter";

type Pipeline = Schemas["PipelineStatus"];

const atRest = new Map<string, Tone>([
  ["stopped", "neutral"],
  ["rejected", "bad"],
  ["failed", "bad"],
]);

function State({ pipeline: { state, observables } }: { pipeline: Pipeline }) {
  if (state === "started" && bandOf(observables.load).tone === "bad") return <Badge tone="bad">overloaded</Badge>;
  return <Badge tone={atRest.get(state) ?? (state === "started" ? "good" : "accent")}>{state}</Badge>;
}

export function Pipelines({ pipelines, current }: { pipelines: Record<string, Pipeline>; current: string }) {
  const cockpit = useRoute().params.get("cockpit");
  return (
    <Panel title="Pipelines" flush>
      <ul className="run-list">
        {Object.entries(pipelines).map(([name, pipeline]) => {
          const { load, input_rate } = pipeline.observables;
          return (
            <li key={name} className="run-choice">
              <a href={href("run", { pipeline: name, ...(cockpit && { cockpit }) })} aria-current={name === current}>
                <span className="run-line">
                  <strong className="clipped">{name}</strong>
                  <State pipeline={pipeline} />
                </span>
                {load !== undefined && (
                  <span className="run-gauges">
                    <small>{rate(input_rate)}</small>
                    <Meter share={load} tone={bandOf(load).tone} />
                    <small>{percent(load)}</small>
                  </span>
                )}
              </a>
            </li>
          );
        })}
      </ul>
    </Panel>
  );
}

const mainFigures = { input_rate: "input", output_rate: "output", backlog: "backlog", latency_p99: "latency p99", slots: "slots" };

/** A pipeline's main figures against its objectives, and the button that starts or stops it. */
export function Summary({ name, pipeline }: { name: string; pipeline: Pipeline }) {
  const labels = new Map(Object.entries(mainFigures));
  const shown = [...new Set([...labels.keys(), ...Object.keys(pipeline.objectives ?? {})])];
  return (
    <>
      <dl className="run-figures">
        {shown.map((observable) => {
          const [value, bound, format] = [pipeline.observables[observable], pipeline.objectives?.[observable], formatOf(observable, name)];
          const missed = (value ?? 0) > (bound ?? Infinity);
          return (
            <div key={observable} className={missed ? "bad" : undefined}>
              <dt>{labels.get(observable) ?? observable}</dt>
              <dd>
                {format(value)}
                {bound !== undefined && <small>{` ${missed ? "above" : "of"} ${format(bound)}`}</small>}
              </dd>
            </div>
          );
        })}
      </dl>
      <State pipeline={pipeline} />
      <StartOrStop name={name} resting={atRest.has(pipeline.state)} />
    </>
  );
}

function StartOrStop({ name, resting }: { name: string; resting: boolean }) {
  const command = useCommand();
  const [reason, setReason] = useState<string>(); // while the dialog is open
  const close = () => setReason(undefined);
  if (!useSession().may(resting ? "start" : "stop")) return null;
  const press = () => {
    if (!resting) setReason("");
    else if (!command.isPending) command.mutate({ command: ["start", name] });
  };
  const stop = () => {
    command.mutate({ command: ["stop", name], reason });
    close();
  };
  return (
    <>
      <button
        className={resting ? "primary" : undefined}
        aria-label={`${resting ? "Start" : "Stop"} ${name}`}
        aria-disabled={command.isPending}
        onClick={press}
      >
        {resting ? "Start" : "Stop"}
      </button>
      {reason !== undefined && (
        <Dialog title={`Stop ${name}?`} action="Stop" onSubmit={stop} onClose={close}>
          <p>It stays stopped until someone starts it; the policy will not.</p>
          <Field label="Reason" hint="For the decision log; it may be left empty.">
            <input maxLength={2000} value={reason} onChange={(event) => setReason(event.target.value)} />
          </Field>
        </Dialog>
      )}
    </>
  );
}
