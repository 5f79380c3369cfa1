import "./run.css";
import { useState } from "react";
import type { Schemas } from "../api/client";
import { useStatus } from "../api/live";
import { href, useRoute } from "../shell/route";
import { Callout, Empty, Panel } from "../ui/parts";
import { Charts } from "./Charts";
import { useCockpit } from "./cockpit";
import { Inspector } from "./Inspector";
import { LiveTopology } from "./LiveTopology";
import { Pipelines, Summary } from "./Pipelines";
import { Devices, Machines } from "./Resources";

export default function RunPage() {
  const status = useStatus();
  const asked = useRoute().params.get("pipeline");
  if (!status) return null;
  const pipelines = Object.entries(status.pipelines);
  const [name, pipeline] = pipelines.find(([name]) => name === asked) ?? pipelines[0] ?? [""];
  return (
    <div className="run">
      <div className="run-side stack">
        <Pipelines pipelines={status.pipelines} current={name} />
        <Machines status={status} />
        {status.devices && <Devices devices={status.devices} />}
      </div>
      {pipeline ? <Watch key={name} name={name} pipeline={pipeline} status={status} /> : <Empty>The model has no pipelines.</Empty>}
    </div>
  );
}

function Watch({ name, pipeline, status }: { name: string; pipeline: Schemas["PipelineStatus"]; status: Schemas["Status"] }) {
  const [selected, select] = useState<string>();
  const cockpit = useCockpit(name, pipeline.job !== undefined);
  const node = selected === undefined ? undefined : pipeline.nodes[selected];
  const frozen = status.policy.frozen?.some((freeze) => (freeze.pipeline ?? name) === name);
  return (
    <div className="run-watch stack">
      {pipeline.reason && (
        <Callout tone={pipeline.state === "stopped" ? "neutral" : "bad"}>{`${pipeline.state}: ${pipeline.reason}`}</Callout>
      )}
      {pipeline.trouble && <Callout tone="warn">{pipeline.trouble}</Callout>}
      {(frozen === true || status.policy.error) && (
        <Callout tone="warn">
          The policy {frozen ? "is frozen" : "has an error"}. <a href={href("decide")}>See why</a>
        </Callout>
      )}
      <div className="run-topology">
        <Panel title={name} actions={<Summary name={name} pipeline={pipeline} />} flush>
          {pipeline.order?.length ? (
            <LiveTopology pipeline={pipeline} selected={selected} onSelect={select} />
          ) : (
            <Empty>Its vertices show once the host has seen the job run.</Empty>
          )}
        </Panel>
        {node && <Inspector subject={`${name}/${selected ?? ""}`} node={node} cockpit={cockpit} onClose={() => select(undefined)} />}
      </div>
      <Charts cockpit={cockpit} status={status} pipeline={name} />
    </div>
  );
}
