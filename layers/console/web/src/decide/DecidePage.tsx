import "./decide.css";
import { useState } from "react";
import { useStatus } from "../api/live";
import { Panel } from "../ui/parts";
import { Settings, Weights } from "./Numbers";
import { PolicyPanel } from "./PolicyPanel";
import { Switches } from "./Switches";
import { Timeline } from "./Timeline";

const parts = ["Strategies", "Tactics", "Weights", "Settings"] as const;

export default function DecidePage() {
  const status = useStatus();
  const [part, setPart] = useState<(typeof parts)[number]>("Strategies");
  if (!status) return null;
  const pipelines = Object.keys(status.pipelines);
  const subjects = Object.entries(status.pipelines).flatMap(([name, { order }]) => [
    name,
    ...(order ?? []).map((node) => `${name}/${node}`),
  ]);
  const choices = parts.map((each) => (
    <button key={each} className="quiet" aria-pressed={each === part} onClick={() => setPart(each)}>
      {each}
    </button>
  ));
  return (
    <div className="decide">
      <div className="stack">
        <PolicyPanel policy={status.policy} pipelines={pipelines} />
        <Timeline subjects={subjects} />
      </div>
      <Panel title="Steering" actions={choices} flush className="decide-steering">
        {(part === "Strategies" || part === "Tactics") && (
          <Switches kind={part === "Tactics" ? "tactic" : "strategy"} pipelines={pipelines} />
        )}
        {part === "Weights" && <Weights weights={status.policy.weights} />}
        {part === "Settings" && <Settings />}
      </Panel>
    </div>
  );
}
