import { useState } from "react";
import { Callout, Dialog, ReasonField } from "../ui/parts";
import { editsOf, type Draft } from "./draft";
import type { useSave } from "./trials";

export function SaveDialog({ draft, save, onClose }: { draft: Draft; save: ReturnType<typeof useSave>; onClose: () => void }) {
  const [reason, setReason] = useState("");
  const [edits] = useState(editsOf(draft)); // the draft empties before the dialog closes
  return (
    <Dialog
      title="Save, and put in force"
      action="Save"
      busy={save.isPending}
      onSubmit={() => save.mutate({ draft, reason }, { onSuccess: onClose })}
      onClose={onClose}
    >
      <ul>
        {edits.map(({ name, text, base }) => (
          <li key={name}>
            {text === null ? "Remove" : base ? "Write" : "Add"} <code>{name}</code>
          </li>
        ))}
      </ul>
      <ReasonField reason={reason} onChange={setReason} />
      {save.error && <Callout>{save.error.message}</Callout>}
    </Dialog>
  );
}
