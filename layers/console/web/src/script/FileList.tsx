import "../ui/index.css";
import { useState } from "react";
import type { Schemas } from "../api/client";
import { go } from "../shell/route";
import { Badge, Callout, Dialog, Field, Panel } from "../ui/parts";
import { setEdit } from "./draft";
import { pathIn, placeHref, type File } from "./files";
import { templateFor } from "./templates";

interface Props {
  folder: Schemas["ScriptFolder"];
  files: File[];
  open?: File;
  faults: Schemas["Fault"][];
  editable: boolean;
}

export function FileList({ folder, files, open, faults, editable }: Props) {
  const [naming, setNaming] = useState(false);
  const own = files.filter((file) => !file.shipped);
  const shipped = files.filter((file) => file.shipped && !file.test);
  const shippedTests = files.filter((file) => file.shipped && file.test);
  const links = (group: File[]) => (
    <ul>
      {group.map((file) => (
        <li key={file.path}>
          <a href={placeHref({ file: file.path })} aria-label={file.path} aria-current={file === open ? "page" : undefined}>
            <span className={file.replaced || file.edit?.text === null ? "clipped struck" : "clipped"}>{file.name}</span>
            <Mark file={file} faults={faults.filter((fault) => fault.place.file === file.path).length} />
          </a>
        </li>
      ))}
    </ul>
  );
  return (
    <Panel title="Files" className="script-files" flush actions={editable && <button onClick={() => setNaming(true)}>New file</button>}>
      <nav className="index" aria-label="Scripts and tests">
        <h3>This project</h3>
        {own.length > 0 ? links(own) : <small>It has no scripts of its own yet.</small>}
        {shipped.length > 0 && (
          <>
            <h3>Shipped</h3>
            {links(shipped)}
            <details open={shippedTests.some((file) => file === open)}>
              <summary>Their tests</summary>
              {links(shippedTests)}
            </details>
          </>
        )}
      </nav>
      {naming && <NewFile folder={folder} taken={files.map((file) => file.name)} onClose={() => setNaming(false)} />}
    </Panel>
  );
}

function Mark({ file: { edit }, faults }: { file: File; faults: number }) {
  if (faults > 0) return <Badge tone="bad">{faults}</Badge>;
  if (!edit) return null;
  return <Badge tone="accent">{edit.text === null ? "removed" : edit.base ? "edited" : "new"}</Badge>;
}

function NewFile({ folder, taken, onClose }: { folder: Schemas["ScriptFolder"]; taken: string[]; onClose: () => void }) {
  const [typed, setTyped] = useState("");
  const name = /\.(lua|ya?ml)$/.test(typed) ? typed : typed + (typed.endsWith("_test") ? ".yaml" : ".lua");
  const create = () => {
    if (taken.includes(name)) return;
    setEdit(name, { text: templateFor(name), original: "" });
    go("script", { file: pathIn(folder, name) });
    onClose();
  };
  return (
    <Dialog title="New file" action="Create" onSubmit={create} onClose={onClose}>
      <Field label="Name" hint="keep_up.lua is a script, keep_up_test.yaml its tests, and lib/sizes.lua a module for scripts to require.">
        <input
          required
          pattern="(\w[\w\-]*/)*\w[\w\-]*(\.lua|_test\.ya?ml)?"
          value={typed}
          onChange={(event) => setTyped(event.target.value)}
        />
      </Field>
      {taken.includes(name) && <Callout>There is a {name} already.</Callout>}
    </Dialog>
  );
}
