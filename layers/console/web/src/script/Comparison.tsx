import type { Schemas } from "../api/client";
import { clock, duration, number, percent, plural, rate } from "../ui/format";
import { Callout, Field } from "../ui/parts";
import { Plot } from "../ui/Plot";
import { Deed, Differences } from "./Differences";
import type { Draft } from "./draft";
import { Progress } from "./Findings";
import type { useComparison } from "./trials";

type Run = Schemas["DraftRun"];

/** What the two policies are to meet. An empty load is the recorded one. */
export interface Ordeal {
  minutes: number;
  load: string;
}

const share = (value: number) => (value > 0 && value < 0.1 ? `${(100 * value).toFixed(1)}%` : percent(value));

/** Less is better in each of those that are judged. */
const figures: { key: keyof Run["figures"]; label: string; format: (value: number) => string; judged?: false }[] = [
  { key: "late", label: "Time late", format: share },
  { key: "out_of_objective", label: "Time out of objective", format: share },
  { key: "stopped", label: "Time stopped", format: share },
  { key: "latency_p99", label: "Latency, 99th percentile", format: duration },
  { key: "longest_wait", label: "Longest wait", format: duration },
  { key: "cost", label: "Cost (1 is no waste)", format: number },
  { key: "shed", label: "Records shed", format: number },
  { key: "degraded", label: "Records approximated", format: number },
  { key: "peak_slots", label: "Most slots", format: number, judged: false },
  { key: "actions", label: "Actions", format: number, judged: false },
];

interface Props {
  comparison: ReturnType<typeof useComparison>;
  draft: Draft;
  ordeal: Ordeal;
  setOrdeal: (ordeal: Ordeal) => void;
  onRun: () => void;
}

export function Comparison({ comparison, draft, ordeal, setOrdeal, onRun }: Props) {
  const { replay, live, draft: drafted, notes } = comparison.data ?? {};
  return (
    <>
      <form
        className="script-ordeal"
        onSubmit={(event) => {
          event.preventDefault();
          onRun();
        }}
      >
        <Field label="Load">
          <input
            placeholder="as recorded; or step,rate=500,to=3000,at=1m"
            value={ordeal.load}
            onChange={(event) => setOrdeal({ ...ordeal, load: event.target.value })}
          />
        </Field>
        <Field label="Span">
          <select value={ordeal.minutes} onChange={(event) => setOrdeal({ ...ordeal, minutes: Number(event.target.value) })}>
            {[2, 10, 30, 60].map((minutes) => (
              <option key={minutes} value={minutes}>
                {minutes} min
              </option>
            ))}
          </select>
        </Field>
        <button aria-disabled={comparison.isPending}>Run</button>
      </form>
      <Progress run={comparison} outdated={comparison.variables?.draft !== draft}>
        Compare lets the draft decide the recorded past again, and simulates it beside the revision in force.
      </Progress>
      {replay && <Replay {...replay} />}
      {live && drafted && <Simulation live={live} draft={drafted} />}
      {notes?.map((note) => (
        <Callout key={note} tone="neutral">
          {note}
        </Callout>
      ))}
    </>
  );
}

function Replay({ from, to, agreed, differences, faults }: Schemas["DraftReplay"]) {
  return (
    <section className="stack" aria-label="Replay">
      <h3>
        Replay, {clock(from)} to {clock(to)}
      </h3>
      <Callout tone={differences.length > 0 ? "accent" : "good"}>
        {differences.length > 0
          ? `The draft first decides otherwise at ${clock(to)}, after ${plural(agreed, "action")} in common.`
          : `The draft decides as the revision in force did, with ${plural(agreed, "action")} in common.`}
      </Callout>
      {differences.length > 0 && <Differences differences={differences} candidate="Draft" />}
      {faults[0] && (
        <Callout>
          <Deed decision={faults[0]} />
        </Callout>
      )}
    </section>
  );
}

function Simulation({ live, draft }: { live: Run; draft: Run }) {
  const times = live.timeline.map((moment) => moment.second);
  const both = (key: "tasks" | "wait") => [
    { label: "in force", values: live.timeline.map((moment) => moment[key]) },
    { label: "draft", values: draft.timeline.map((moment) => moment[key]) },
  ];
  return (
    <section className="stack" aria-label="Simulation">
      <h3>Simulation of {duration(times.at(-1))}</h3>
      {draft.faults?.map((fault) => (
        <Callout key={fault}>{fault}</Callout>
      ))}
      <table className="script-figures">
        <thead>
          <tr>
            <td />
            <th className="numeric">In force</th>
            <th className="numeric">Draft</th>
          </tr>
        </thead>
        <tbody>
          {figures.map(({ key, label, format, judged = true }) => {
            const [before, after] = [live.figures[key], draft.figures[key]];
            const change = judged && format(before) !== format(after) && (after < before ? "better" : "worse");
            return (
              (before > 0 || after > 0 || key === "late") && (
                <tr key={key}>
                  <th scope="row">{label}</th>
                  <td className="numeric">{format(before)}</td>
                  <td className={`numeric ${change || ""}`}>
                    {change && <small>{change} </small>}
                    {format(after)}
                  </td>
                </tr>
              )
            );
          })}
        </tbody>
      </table>
      <h3>Tasks</h3>
      <Plot times={times} series={both("tasks")} formatTime={duration} height={110} />
      <h3>Longest wait</h3>
      <Plot times={times} series={both("wait")} format={duration} formatTime={duration} height={110} />
      <h3>Load</h3>
      <Plot
        times={times}
        series={[{ label: "offered", values: live.timeline.map((moment) => moment.rate) }]}
        format={rate}
        formatTime={duration}
        height={90}
      />
      <Log title="Decisions in force" run={live} />
      <Log title="Decisions of the draft" run={draft} />
    </section>
  );
}

function Log({ title, run }: { title: string; run: Run }) {
  return (
    <details>
      <summary>
        {title} ({run.decisions.length})
      </summary>
      <ul className="script-list">
        {run.decisions.map((decision) => (
          <li key={decision.id}>
            <small>after {duration((Date.parse(decision.time) - Date.parse(run.start)) / 1000)}</small>
            <Deed decision={decision} />
          </li>
        ))}
      </ul>
    </details>
  );
}
