import { useState } from "react";
import type { Schemas } from "../api/client";
import { useCommand } from "../api/live";
import { formatOf } from "../api/observables";
import { useSession } from "../api/session";
import { Badge, Callout, Dialog, Panel } from "../ui/parts";
import { noTerms, spellTerms, TermsFields, type Terms } from "./terms";

function spellPin({ op, subject, name, value, tasks }: Schemas["Command"]) {
  return [op, subject, [name, value].filter(Boolean).join(op === "set" ? "=" : " "), tasks].filter(Boolean).join(" ");
}

/** Which policy is in force, and what hampers it. */
export function PolicyPanel({ policy, pipelines }: { policy: Schemas["PolicyStatus"]; pipelines: string[] }) {
  const { may } = useSession();
  const command = useCommand();
  const [terms, setTerms] = useState<Terms>(); // while the dialog is open
  const { frozen, violations, pins, error } = policy;
  const close = () => setTerms(undefined);
  const freeze = () => {
    command.mutate({ command: ["freeze"], ...terms });
    close();
  };
  const actions = (
    <>
      <small>revision {policy.revision}</small>
      {frozen ? <Badge tone="warn">frozen</Badge> : <Badge tone="good">adapting</Badge>}
      {may("freeze") && <button onClick={() => setTerms(noTerms)}>Freeze</button>}
    </>
  );
  return (
    <Panel title="Policy" actions={actions} className="decide-policy">
      {frozen?.map((each) => (
        <Callout key={each.pipeline ?? ""} tone="warn">
          <span>Frozen{spellTerms(each)}</span>
          {may("thaw") && <button onClick={() => command.mutate({ command: ["thaw"], pipeline: each.pipeline })}>Thaw</button>}
        </Callout>
      ))}
      {error && <Callout>{error}</Callout>}
      {policy.rolled_back_from && <Callout tone="warn">Rolled back from revision {policy.rolled_back_from}.</Callout>}
      {violations?.map(({ subject, kind, constraint, rule, observable, observed }) => (
        <Callout key={`${subject} ${kind} ${constraint}`} tone="warn">
          {`${subject} misses its ${kind} ${rule}: ${observable} is ${formatOf(observable, subject)(observed)}`}
        </Callout>
      ))}
      {pins?.map((pin) => (
        <Callout key={spellPin(pin.command)} tone="neutral">
          <span>
            <code>{spellPin(pin.command)}</code> is pinned{spellTerms(pin)}
          </span>
          <button title="Ends all pins of this subject" onClick={() => command.mutate({ command: ["release", pin.command.subject ?? ""] })}>
            Release
          </button>
        </Callout>
      ))}
      {!violations && <p className="muted">No objective or constraint is violated.</p>}
      {terms && (
        <Dialog title="Freeze the policy?" action="Freeze" onSubmit={freeze} onClose={close}>
          <p>No script acts. Data flows on, and your commands work.</p>
          <TermsFields terms={terms} pipelines={pipelines} onChange={setTerms} />
        </Dialog>
      )}
    </Panel>
  );
}
