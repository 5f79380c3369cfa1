import { useState } from "react";
import type { Schemas } from "../api/client";
import { useCommand } from "../api/live";
import { useSession } from "../api/session";
import { Dialog, ReasonField } from "../ui/parts";

/** Starts a pipeline that is at rest, and else stops it, after asking. */
export function StartOrStop({ name, pipeline, primary }: { name: string; pipeline: Schemas["PipelineStatus"]; primary?: boolean }) {
  const resting = ["stopped", "rejected", "failed"].includes(pipeline.state);
  const command = useCommand();
  const [reason, setReason] = useState<string>(); // while the dialog is open
  const close = () => setReason(undefined);
  if (!useSession().may(resting ? "start" : "stop")) return null;
  const press = () => {
    if (!resting) setReason("");
    else if (!command.isPending) command.mutate({ command: ["start", name] });
  };
  const stop = () => {
    command.mutate({ command: ["stop", name], reason });
    close();
  };
  return (
    <>
      <button
        className={resting && primary ? "primary" : undefined}
        aria-label={`${resting ? "Start" : "Stop"} ${name}`}
        aria-disabled={command.isPending}
        onClick={press}
      >
        {resting ? "Start" : "Stop"}
      </button>
      {reason !== undefined && (
        <Dialog title={`Stop ${name}?`} action="Stop" onSubmit={stop} onClose={close}>
          {pipeline.job && <p>This ends the watch, and leaves the job running.</p>}
          <p>It stays stopped until someone starts it; the policy will not.</p>
          <ReasonField reason={reason} onChange={setReason} />
        </Dialog>
      )}
    </>
  );
}
