import { useMemo, useState } from "react";
import { Refusal, type Schemas } from "../api/client";
import { concerns, ending, headline, useDecisions } from "../api/decisions";
import { formatOf } from "../api/observables";
import { go } from "../shell/route";
import { clock } from "../ui/format";
import type { Mark } from "../ui/marks";
import { Badge, Callout, Empty, Panel } from "../ui/parts";
import { Plot } from "../ui/Plot";
import { limits, type OpenCockpit } from "./cockpit";
import { DeleteDialog, SaveDialog, SeriesDialog } from "./CockpitDialogs";
import { partsOf, usePast } from "./series";

type Status = Schemas["Status"];

const spans = [1, 5, 15, 60];

export function Charts({ cockpit, status, pipeline }: { cockpit: OpenCockpit; status: Status; pipeline: string }) {
  const [dialog, setDialog] = useState<"save" | "delete" | { chart: number }>();
  const close = () => setDialog(undefined);
  const actions = (
    <>
      {cockpit.changed && (
        <>
          <Badge tone="warn">not saved</Badge>
          <button className="quiet" onClick={cockpit.revert}>
            Revert
          </button>
        </>
      )}
      <select aria-label="Cockpit" value={cockpit.name} onChange={(event) => cockpit.open(event.target.value)}>
        <option value="">Overview of {pipeline}</option>
        {cockpit.names.map((name) => (
          <option key={name} value={name}>
            {name}
          </option>
        ))}
      </select>
      <select aria-label="Time span" value={cockpit.minutes} onChange={(event) => cockpit.change({ minutes: Number(event.target.value) })}>
        {[...new Set([...spans, cockpit.minutes])].map((minutes) => (
          <option key={minutes} value={minutes}>
            Last {minutes} min
          </option>
        ))}
      </select>
      <button disabled={cockpit.full} onClick={() => setDialog({ chart: cockpit.charts.length })}>
        Add chart
      </button>
      <button onClick={() => setDialog("save")}>Save cockpit</button>
      {cockpit.name && (
        <button className="danger" onClick={() => setDialog("delete")}>
          Delete cockpit
        </button>
      )}
    </>
  );
  return (
    <Panel title="Charts" actions={actions} flush className="run-charts">
      {cockpit.trouble instanceof Refusal && <Callout>{cockpit.trouble.message}</Callout>}
      {cockpit.charts.length === 0 && <Empty>This cockpit has no charts yet.</Empty>}
      <div className="run-chart-grid">
        {cockpit.charts.map(({ series }, at) => (
          <Chart
            key={at}
            series={series}
            minutes={cockpit.minutes}
            status={status}
            onChange={(next) => cockpit.setChart(at, next)}
            onAdd={() => setDialog({ chart: at })}
          />
        ))}
      </div>
      {dialog === "save" && <SaveDialog cockpit={cockpit} onClose={close} />}
      {dialog === "delete" && <DeleteDialog cockpit={cockpit} onClose={close} />}
      {typeof dialog === "object" && (
        <SeriesDialog cockpit={cockpit} chart={dialog.chart} status={status} pipeline={pipeline} onClose={close} />
      )}
    </Panel>
  );
}

function Chart(props: { series: string[]; minutes: number; status: Status; onChange: (series: string[]) => void; onAdd: () => void }) {
  const { series, minutes, status, onChange } = props;
  const past = usePast(series);
  const parts = series.map(partsOf);
  const subjects = [...new Set(parts.map(({ subject }) => subject || "cluster"))];
  const title = [...new Set(parts.map(({ observable }) => observable))].join(", ");
  const marks = useMarks(parts.map(({ subject }) => subject).join("\n"));
  // A host that has not run for long fills the chart all the same, from a minute on.
  const now = Date.parse(status.time) / 1000;
  const from = Math.max(now - 60 * minutes, Math.min(now - 60, past?.times[0] ?? now));
  const lines = parts.map(({ subject, observable }, at) => {
    const label = subjects.length > 1 ? `${subject || "cluster"} ${observable}` : observable;
    return {
      label,
      values: past?.values[at] ?? [],
      format: formatOf(observable, subject),
      limit: status.pipelines[subject]?.objectives?.[observable],
      control: series.length > 1 && (
        <button className="quiet" aria-label={`Remove ${label}`} onClick={() => onChange(series.toSpliced(at, 1))}>
          ×
        </button>
      ),
    };
  });
  return (
    <section className="run-chart" aria-label={`Chart of ${title}`} data-points={past?.times.length} data-marks={marks.length}>
      <header>
        <strong className="clipped">{title}</strong>
        <small className="clipped">{subjects.join(", ")}</small>
        <button
          className="quiet"
          aria-label={`Add to the chart of ${title}`}
          title="Add a line"
          disabled={series.length >= limits.series}
          onClick={props.onAdd}
        >
          +
        </button>
        <button className="quiet" aria-label={`Remove the chart of ${title}`} title="Remove this chart" onClick={() => onChange([])}>
          ×
        </button>
      </header>
      <Plot times={past?.times ?? []} series={lines} from={from} to={now} marks={marks} />
    </section>
  );
}

/** The decisions about any of the subjects, which are one a line. */
function useMarks(subjectLines: string): Mark[] {
  const decisions = useDecisions();
  return useMemo(() => {
    const subjects = [...new Set(subjectLines.split("\n"))];
    return (decisions ?? [])
      .filter((decision) => subjects.some((subject) => concerns(decision, subject)))
      .map((decision) => ({
        time: Date.parse(decision.time) / 1000,
        tone: ending(decision).tone === "bad" ? "bad" : "neutral",
        text: () => `${clock(decision.time)} ${headline(decision)}`,
        open: () => go("decide", { id: String(decision.id) }),
      }));
  }, [decisions, subjectLines]);
}
