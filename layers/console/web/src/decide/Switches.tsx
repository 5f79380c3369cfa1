import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { api, body, type Schemas } from "../api/client";
import { beat, useCommand } from "../api/live";
import { useSession } from "../api/session";
import { Callout, Empty, Switch } from "../ui/parts";
import { Place } from "./Place";
import { noTerms, spellTerms, TermsFields, type Terms } from "./terms";

export function Switches({ kind, pipelines }: { kind: "strategy" | "tactic"; pipelines: string[] }) {
  const { may } = useSession();
  const [terms, setTerms] = useState(noTerms);
  const all = useQuery({ queryKey: ["tactics"], queryFn: () => body(api.GET("/api/v1/tactics")), refetchInterval: 2 * beat }).data;
  const listed = all?.filter((each) => each.kind === kind).toSorted((a, b) => a.name.localeCompare(b.name));
  return (
    <>
      {may("disable") && <TermsFields terms={terms} pipelines={pipelines} onChange={setTerms} />}
      {listed?.length === 0 && <Empty>The scripts declare no {kind}.</Empty>}
      <ul className="decide-list">
        {listed?.map((each) => (
          <Row key={each.name} item={each} terms={terms} />
        ))}
      </ul>
    </>
  );
}

function Row({ item, terms }: { item: Schemas["TacticStatus"]; terms: Terms }) {
  const { kind, name, enabled, disables, fault } = item;
  const { may } = useSession();
  const command = useCommand();
  const on = enabled && !disables?.some(({ pipeline }) => pipeline === terms.pipeline);
  const flip = (next: boolean) =>
    command.mutate({ command: [next ? "enable" : "disable", kind, name], ...terms, for: next ? "" : terms.for });
  return (
    <li>
      <div>
        <p className="row">
          <strong>{name}</strong>
          <Place place={item.place} />
        </p>
        {item.doc && <small>{item.doc}</small>}
        {item.tactics && <small>{`${item.on ? `On ${item.on.join(", ")}` : "Within other strategies"}: ${item.tactics.join(", ")}`}</small>}
        {disables?.map((each) => (
          <Callout key={each.pipeline ?? ""} tone="warn">
            Off{spellTerms(each)}
          </Callout>
        ))}
        {fault && (
          <Callout>
            <Place place={fault.place} /> {fault.message}
            {item.set_aside && `; set aside for ${item.set_aside.map((subject) => subject || "the cluster").join(", ")}`}
          </Callout>
        )}
      </div>
      <Switch label={`${kind} ${name}`} on={on} disabled={!may("disable")} onChange={flip} />
    </li>
  );
}
