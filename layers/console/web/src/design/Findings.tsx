import type { Schemas } from "../api/client";
import { Panel, type Tone } from "../ui/parts";
import { useDraft } from "./draft";
import { reveal } from "./view";

/** The faults and warnings of the whole model. Each leads to its place. */
export function Findings() {
  const { model, review } = useDraft();
  const items = (findings: Schemas["Finding"][], tone: Tone) =>
    findings.map((finding, at) => (
      <li key={at} className={tone}>
        <button onClick={() => reveal(model, finding)}>{finding.message}</button>
      </li>
    ));
  return (
    <Panel title="Faults" className="design-findings" flush>
      {review.faults.length + review.warnings.length === 0 && <p className="muted">The model has none.</p>}
      <ul aria-live="polite">
        {items(review.faults, "bad")}
        {items(review.warnings, "warn")}
      </ul>
    </Panel>
  );
}
