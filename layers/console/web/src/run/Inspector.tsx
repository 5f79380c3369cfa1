import type { Schemas } from "../api/client";
import { formatOf, useObservables } from "../api/observables";
import { href } from "../shell/route";
import { Callout, Panel } from "../ui/parts";
import type { OpenCockpit } from "./cockpit";
import { seriesOf } from "./series";

/** All that is known of a node. Each observable can be put on a chart. */
export function Inspector(props: { subject: string; node: Schemas["NodeStatus"]; cockpit: OpenCockpit; onClose: () => void }) {
  const { subject, node, cockpit } = props;
  const docs = new Map(useObservables().map(({ name, doc }) => [name, doc]));
  const whole = (count: number) => count.toLocaleString("en");
  const facts = {
    algorithm: node.algorithm,
    tasks: `${node.parallelism}, within ${node.bounds.min} to ${node.bounds.max}`,
    machines: [...new Set(node.machines)].join(", "),
    shedding: node.shedding && `${node.shedding.shedder} ${node.shedding.argument}`,
    "records in": whole(node.records_in),
    "records out": whole(node.records_out),
    shed: node.shed > 0 && whole(node.shed),
    "dead letters": node.dead > 0 && whole(node.dead),
  };
  const actions = (
    <>
      <a href={href("decide", { subject })}>Decisions</a>
      <button className="quiet" aria-label="Close" onClick={props.onClose}>
        ×
      </button>
    </>
  );
  return (
    <Panel title={subject} actions={actions} flush className="run-inspector">
      {node.trouble && <Callout tone="warn">{node.trouble}</Callout>}
      <Facts title={node.family ?? node.kind} facts={facts} />
      <h3>Observables</h3>
      <table>
        <tbody>
          {Object.entries(node.observables).map(([name, value]) => {
            const series = seriesOf(subject, name);
            const at = cockpit.charts.findIndex((chart) => chart.series.join() === series);
            const toggle = () => (at < 0 ? cockpit.setChart(cockpit.charts.length, [series]) : cockpit.setChart(at, []));
            return (
              <tr key={name}>
                <th scope="row" title={docs.get(name)}>
                  {name}
                </th>
                <td className="numeric">
                  {formatOf(name, subject)(value)}
                  <button
                    className="quiet"
                    aria-label={`Chart ${name}`}
                    aria-pressed={at >= 0}
                    disabled={at < 0 && cockpit.full}
                    onClick={toggle}
                  >
                    chart
                  </button>
                </td>
              </tr>
            );
          })}
        </tbody>
      </table>
      <Facts title="Parameters" facts={node.parameters} />
    </Panel>
  );
}

function Facts({ title, facts }: { title: string; facts: Record<string, string | false | undefined> }) {
  const known = Object.entries(facts).filter(([, text]) => text);
  if (known.length === 0) return null;
  return (
    <>
      <h3>{title}</h3>
      <table>
        <tbody>
          {known.map(([name, text]) => (
            <tr key={name}>
              <th scope="row">{name}</th>
              <td>{text}</td>
            </tr>
          ))}
        </tbody>
      </table>
    </>
  );
}
