import type { Schemas } from "../api/client";
import { useCommand } from "../api/live";
import { useSession } from "../api/session";
import { clock, plural } from "../ui/format";
import { Badge, Callout, Empty } from "../ui/parts";
import { Differences } from "./Differences";
import type { useShadow } from "./trials";

type Policy = Schemas["Policy"];

export function Shadow({ policy, shadow, editable }: { policy: Policy; shadow: ReturnType<typeof useShadow>; editable: boolean }) {
  const status = policy.shadow;
  return (
    <>
      {shadow.error && <Callout>{shadow.error.message}</Callout>}
      {!status && (
        <Empty>No shadow runs. A shadow sees all that the policy in force sees, and says what it would do, but changes nothing.</Empty>
      )}
      {status && (
        <>
          <div className="row spread">
            <p>
              <code>{status.revision}</code> has run as a shadow since {clock(status.since)}.
              <br />
              It has agreed on {plural(status.agreed, "action")}, and differed on {status.differed}.
            </p>
            {editable && <button onClick={() => shadow.mutate(null)}>End shadow</button>}
          </div>
          {status.error && <Callout>{status.error}</Callout>}
          <Differences differences={policy.details.differences?.toReversed() ?? []} candidate="Shadow" />
        </>
      )}
    </>
  );
}

const dayAndTime = new Intl.DateTimeFormat("en", { dateStyle: "medium", timeStyle: "medium", hourCycle: "h23" });

export function Revisions({ policy }: { policy: Policy }) {
  const command = useCommand();
  const mayRollBack = useSession().may("rollback");
  return (
    <ul className="script-list">
      {policy.details.revisions?.toReversed().map(({ revision, time, changed }) => (
        <li key={revision}>
          <div className="row spread">
            <span className="row">
              <code>{revision}</code>
              <span className="muted">{dayAndTime.format(new Date(time))}</span>
            </span>
            {revision === policy.revision && <Badge tone="good">in force</Badge>}
            {revision !== policy.revision && mayRollBack && (
              <button aria-label={`Roll back to ${revision}`} onClick={() => command.mutate({ command: ["rollback", revision] })}>
                Roll back
              </button>
            )}
          </div>
          {changed && <small>changed {changed.join(", ")}</small>}
        </li>
      ))}
    </ul>
  );
}

/** Says which revision decides, and how its tests went. */
export function Standing({ policy: { revision, tests, shadow } }: { policy: Policy }) {
  return (
    <div className="row script-standing">
      <span>
        In force: <code>{revision}</code>
      </span>
      {tests && (
        <Badge tone={tests.failed ? "bad" : "good"}>
          {tests.failed ? `${plural(tests.failed, "test")} failed` : `${plural(tests.passed, "test")} passed`}
        </Badge>
      )}
      {shadow && <Badge tone="accent">shadow {shadow.revision}</Badge>}
    </div>
  );
}

/** Says why the files on view may not be what decides. */
export function Warnings({ policy }: { policy: Policy }) {
  const command = useCommand();
  const mayReload = useSession().may("reload");
  return (
    <>
      {policy.error && <Callout>{policy.error}</Callout>}
      {policy.rolled_back_from && (
        <Callout tone="warn">
          <div className="row spread">
            Rolled back: the files here are revision {policy.rolled_back_from}, which stays out of force until a script is saved.
            {mayReload && <button onClick={() => command.mutate({ command: ["reload"] })}>Put the files in force</button>}
          </div>
        </Callout>
      )}
    </>
  );
}
