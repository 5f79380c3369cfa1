import { useMutation } from "@tanstack/react-query";
import { useEffect, useEffectEvent, useState } from "react";
import { api, body, queries } from "../api/client";
import { useStatus } from "../api/live";
import { href } from "../shell/route";
import { StartOrStop } from "../shell/StartOrStop";
import { plural } from "../ui/format";
import { notify } from "../ui/notices";
import { Badge, Dialog } from "../ui/parts";
import { ApplyDialog } from "./ApplyDialog";
import { discard, travel, useDraft } from "./draft";

interface Props {
  pipeline?: string;
  inForce: boolean;
  edited: boolean;
  undone: boolean;
  checked: boolean;
}

export function Toolbar({ pipeline, inForce, edited, undone, checked }: Props) {
  const { model, review } = useDraft();
  const [asking, setAsking] = useState<"apply" | "discard">();
  const saving = useMutation({
    mutationFn: () => body(api.PUT("/api/v1/design", { body: model.draft() })),
    onSuccess: (design) => {
      queries.setQueryData(["design"], design);
      discard();
      notify("The model is saved.");
    },
    onError: (error) => notify(error.message, "bad"),
    onSettled: () => queries.invalidateQueries({ queryKey: ["design"] }),
  });
  const faults = review.faults.length;
  const maySave = edited && !(checked && faults > 0) && !saving.isPending;

  const shortcut = useEffectEvent((event: KeyboardEvent) => {
    const key = (event.ctrlKey || event.metaKey) && event.key.toLowerCase();
    if (key === "s") {
      event.preventDefault();
      if (maySave) saving.mutate();
    } else if (key === "z" && !(event.target instanceof HTMLInputElement)) travel(event.shiftKey ? 1 : -1);
  });
  useEffect(() => {
    addEventListener("keydown", shortcut);
    return () => removeEventListener("keydown", shortcut);
  }, []);

  const readAgain = () => {
    discard();
    setAsking(undefined);
    void queries.invalidateQueries({ queryKey: ["design"] });
  };
  return (
    <div className="design-toolbar row spread" aria-busy={!checked}>
      <div className="row">
        <button disabled={!edited} onClick={() => travel(-1)}>
          Undo
        </button>
        <button disabled={!undone} onClick={() => travel(1)}>
          Redo
        </button>
        <button disabled={!edited} onClick={() => setAsking("discard")}>
          Discard
        </button>
        <Badge tone={faults ? "bad" : "good"}>{faults ? plural(faults, "fault") : "valid"}</Badge>
        <Badge tone={edited ? "warn" : inForce ? "neutral" : "accent"}>
          {edited ? "not saved" : inForce ? "in force" : "saved, not applied"}
        </Badge>
      </div>
      <div className="row">
        {pipeline !== undefined && <Running pipeline={pipeline} />}
        <button className={edited ? "primary" : undefined} disabled={!maySave} onClick={() => saving.mutate()}>
          Save
        </button>
        <button className={edited || inForce ? undefined : "primary"} disabled={edited || inForce} onClick={() => setAsking("apply")}>
          Apply
        </button>
      </div>
      {asking === "apply" && <ApplyDialog onClose={() => setAsking(undefined)} />}
      {asking === "discard" && (
        <Dialog title="Discard the edits?" action="Discard them" onSubmit={readAgain} onClose={() => setAsking(undefined)}>
          <p>The model is read again from its files.</p>
        </Dialog>
      )}
    </div>
  );
}

/** The state of a pipeline that the host has. */
function Running({ pipeline }: { pipeline: string }) {
  const pipelines = useStatus()?.pipelines ?? {};
  const status = Object.hasOwn(pipelines, pipeline) && pipelines[pipeline];
  if (!status) return null;
  return (
    <>
      <a href={href("run", { pipeline })}>
        {pipeline} is {status.state}
      </a>
      <StartOrStop key={pipeline} name={pipeline} pipeline={status} />
    </>
  );
}
