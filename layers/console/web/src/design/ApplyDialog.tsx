import { useMutation, useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { api, body, queries, type Schemas } from "../api/client";
import { useStatus } from "../api/live";
import { notify } from "../ui/notices";
import { Badge, Callout, Dialog, ReasonField, Switch } from "../ui/parts";
import { useDraft } from "./draft";
import { pipelineGraph } from "./graph";

const apply = (request: Schemas["ApplyRequest"]) => body(api.POST("/api/v1/apply", { body: request }));

function fate(change: Schemas["Change"], startsAdded: boolean, isJob: boolean): string {
  if (isJob && change.change === "removed") return "is no longer watched; its job is left as it is";
  if (change.change === "removed") return change.stops ? "stops, and its checkpoint is kept" : "is not running";
  if (change.misfits?.length) return "cannot go on from its state";
  if (!change.starts || (change.change === "added" && !startsAdded)) return "stays stopped";
  if (isJob) return "is watched anew; its job is left as it is";
  return change.resumes ? "resumes from its checkpoint" : "starts from the beginning";
}

/** Shows what applying the saved model would do, and does it. */
export function ApplyDialog({ onClose }: { onClose: () => void }) {
  const [start, setStart] = useState(true);
  const [fresh, setFresh] = useState(false);
  const [reason, setReason] = useState("");
  const preview = useQuery({ queryKey: ["apply"], queryFn: () => apply({ dry_run: true, fresh: true }), gcTime: 0 });
  const applying = useMutation({
    mutationFn: () => apply({ fresh, reason, no_start: !start }),
    onSuccess: ({ troubles }) => {
      notify(["The model is in force.", ...(troubles ?? [])].join(" "), troubles ? "bad" : "good");
      onClose();
    },
    onSettled: () => queries.invalidateQueries({ predicate: ({ queryKey }) => queryKey[0] !== "apply" }),
  });
  const [{ model }, status] = [useDraft(), useStatus()];
  const isJob = (name: string) =>
    (model.get("pipelines", name) ? pipelineGraph(model, name).isJob : status?.pipelines[name]?.job !== undefined) === true;
  const changes = preview.data?.changes ?? [];
  const misfits = changes.flatMap((change) => change.misfits ?? []);
  const error = applying.error ?? preview.error;
  const ready = preview.isSuccess && !applying.isPending && (fresh || misfits.length === 0);
  return (
    <Dialog title="Apply the saved model" action="Apply now" busy={!ready} onSubmit={applying.mutate} onClose={onClose}>
      {preview.isPending && <p className="muted">Asking what would happen…</p>}
      {changes.length > 0 && (
        <table>
          <tbody>
            {changes.map((change) => (
              <tr key={change.pipeline}>
                <th>{change.pipeline}</th>
                <td>
                  <Badge tone={({ added: "good", changed: "accent", removed: "warn" } as const)[change.change]}>{change.change}</Badge>
                </td>
                <td>{fate(change, start, isJob(change.pipeline))}</td>
              </tr>
            ))}
          </tbody>
        </table>
      )}
      {preview.isSuccess && <p className="muted">{changes.length ? "Any other pipeline runs on, untouched." : "No pipeline changes."}</p>}
      {changes.some((change) => change.change === "added") && <Choice label="Start the added pipelines" on={start} onChange={setStart} />}
      {misfits.length > 0 && (
        <>
          <Callout tone="warn">{misfits.map(({ message }) => message.replace(/; qmctl apply .*/, "")).join("\n")}</Callout>
          <Choice label="Discard their state, and start them from the beginning" on={fresh} onChange={setFresh} />
        </>
      )}
      <ReasonField reason={reason} onChange={setReason} />
      {error && <Callout>{error.message}</Callout>}
    </Dialog>
  );
}

function Choice(props: { label: string; on: boolean; onChange: (on: boolean) => void }) {
  return (
    <div className="row design-choice">
      <Switch {...props} />
      <span aria-hidden>{props.label}</span>
    </div>
  );
}
