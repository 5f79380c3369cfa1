import { number } from "../ui/format";
import { Empty, Panel } from "../ui/parts";
import { useDraft } from "./draft";

export function Statistics() {
  const { statistics } = useDraft().review;
  if (!statistics) {
    return (
      <Panel title="Statistics">
        <Empty>The model is counted once it has no faults.</Empty>
      </Panel>
    );
  }
  const { pipelines } = statistics;
  const totals = {
    Pipelines: pipelines.length,
    Nodes: pipelines.reduce((sum, p) => sum + p.nodes, 0),
    Flows: pipelines.reduce((sum, p) => sum + p.flows, 0),
    Types: statistics.types,
    "Families in use": statistics.families,
    "Their algorithms": statistics.algorithms,
    "Of those, sub-pipelines": statistics.sub_pipelines,
    Slots: statistics.slots,
    Files: statistics.files,
    Lines: statistics.lines,
  };
  const columns: Record<string, (p: (typeof pipelines)[number]) => number | string> = {
    Sources: (p) => p.kinds.source ?? 0,
    Operators: (p) => (p.kinds.filter ?? 0) + (p.kinds.map ?? 0) + (p.kinds.window ?? 0),
    Families: (p) => p.kinds.family ?? 0,
    Sinks: (p) => p.kinds.sink ?? 0,
    Flows: (p) => p.flows,
    "Longest way": (p) => p.depth,
    Parameters: (p) => p.parameters,
    Rules: (p) => p.rules,
    "Slots: min, desired, max": ({ slots }) => `${slots.min}, ${slots.desired}, ${slots.max}`,
    "Choices of algorithms": (p) => number(p.variants),
  };
  return (
    <Panel title="Statistics" flush>
      <dl className="design-totals">
        {Object.entries(totals).map(([name, total]) => (
          <div key={name}>
            <dt>{name}</dt>
            <dd>{total}</dd>
          </div>
        ))}
      </dl>
      <table>
        <thead>
          <tr>
            <th>Pipeline</th>
            {Object.keys(columns).map((name) => (
              <th key={name} className="numeric">
                {name}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {pipelines.map((p) => (
            <tr key={p.name}>
              <th>{p.name}</th>
              {Object.entries(columns).map(([name, cell]) => (
                <td key={name} className="numeric">
                  {cell(p)}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </Panel>
  );
}
