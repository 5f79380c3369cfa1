import { useStatus } from "../api/live";
import { Badge, Panel } from "../ui/parts";

export default function RunPage() {
  return (
    <Panel title="Pipelines">
      {Object.entries(useStatus()?.pipelines ?? {}).map(([name, pipeline]) => (
        <p key={name}>
          {name} <Badge>{pipeline.state}</Badge>
        </p>
      ))}
    </Panel>
  );
}
