import type { Decision } from "../api/decisions";
import { clock } from "../ui/format";
import { PlaceLink } from "./PlaceLink";

/** What a decision did, and why. */
export function Deed({ decision }: { decision: Decision | null }) {
  if (!decision) return <span className="muted">no action</span>;
  const { commands, verdict, fault, reason, place } = decision;
  return (
    <div className="script-deed">
      {commands?.length ? <code>{commands.join("; ")}</code> : <span>{verdict}</span>}
      <small>{fault?.message ?? reason}</small>
      <PlaceLink place={fault?.place ?? place} />
    </div>
  );
}

/** Sets side by side what two policies did with the same inputs. A side that did nothing may be null. */
export function Differences(props: { differences: { live: Decision | null; candidate: Decision | null }[]; candidate: string }) {
  return (
    <ul className="script-list">
      {props.differences.map(({ live, candidate }, at) => {
        const either = candidate ?? live;
        return (
          <li key={at} className="script-pair">
            <strong>
              {either && clock(either.time)} {either?.subject}
            </strong>
            <h3>In force</h3>
            <h3>{props.candidate}</h3>
            <Deed decision={live} />
            <Deed decision={candidate} />
          </li>
        );
      })}
    </ul>
  );
}
