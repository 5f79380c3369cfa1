import type { Schemas } from "../api/client";
import { formatOf } from "../api/observables";
import { href, useRoute } from "../shell/route";
import { StartOrStop } from "../shell/StartOrStop";
import { percent, rate } from "../ui/format";
import { Badge, Panel, type Tone } from "../ui/parts";
import { bandOf } from "./load";
import { Meter } from "./Meter";

type Pipeline = Schemas["PipelineStatus"];

const atRest = new Map<string, Tone>([
  ["stopped", "neutral"],
  ["rejected", "bad"],
  ["failed", "bad"],
]);

function State({ pipeline: { state, observables, trouble } }: { pipeline: Pipeline }) {
  if (state === "started" && bandOf(observables.load).tone === "bad") return <Badge tone="bad">overloaded</Badge>;
  if (state === "started" && trouble) return <Badge tone="warn">troubled</Badge>;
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
const jobFigures = { input_rate: "input", output_rate: "output", backlog: "backlog" };

/** A pipeline's main figures against its objectives, and the button that starts or stops it. */
export function Summary({ name, pipeline }: { name: string; pipeline: Pipeline }) {
  const labels = new Map(Object.entries(pipeline.job ? jobFigures : mainFigures));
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
      {pipeline.job && <Badge>{`${pipeline.job.target} job, ${pipeline.job.advises ? "advice only" : "acting"}`}</Badge>}
      <State pipeline={pipeline} />
      <StartOrStop name={name} pipeline={pipeline} primary />
    </>
  );
}
