import { useQuery } from "@tanstack/react-query";
import { useMemo, useState } from "react";
import { api, body, type Schemas } from "../api/client";
import { go } from "../shell/route";
import { Callout, Empty, Panel } from "../ui/parts";
import { rebase, setEdit } from "./draft";
import { Editor } from "./Editor";
import { isOvertaken, pathIn, textQuery, type File } from "./files";
import { Vocabulary } from "./vocabulary";

interface Props {
  folder: Schemas["ScriptFolder"];
  file: File;
  editable: boolean;
  saving: boolean;
  /** Of all files; undefined while they are being looked for. */
  faults?: Schemas["Fault"][];
  target?: { line: number };
}

const learn = (words: Schemas["ScriptWord"][] | null) => new Vocabulary(words ?? []);

/** One file in the editor, with what can be done to it. */
export function Source({ folder, file, editable, saving, faults, target }: Props) {
  const { name, path, edit } = file;
  const [showChanges, setShowChanges] = useState(false);
  const reading = useQuery({ ...textQuery(path), enabled: file.digest !== undefined });
  const vocabulary = useQuery({ queryKey: ["vocabulary"], queryFn: () => body(api.GET("/api/v1/scripts/vocabulary")), select: learn }).data;
  const ownFaults = useMemo(() => faults?.filter((fault) => fault.place.file === path), [faults, path]);

  const saved = file.digest === undefined ? undefined : reading.data;
  const text = edit ? edit.text : saved?.text;
  const write = (text: string | null) => setEdit(name, { ...(edit ?? { base: saved?.digest, original: saved?.text ?? "" }), text });
  const copy = () => {
    const own = folder.files.find((other) => !other.shipped && other.name === name); // which the draft removes
    setEdit(name, { text: saved?.text ?? "", base: own?.digest, original: own ? "" : (saved?.text ?? "") });
    go("script", { file: pathIn(folder, name) });
  };
  const keepMine = async () => {
    rebase(name, file.digest === undefined ? undefined : (await reading.refetch()).data);
    setShowChanges(true);
  };

  const actions = file.shipped ? (
    saved && !file.test && !file.replaced && <button onClick={copy}>Edit a copy</button>
  ) : (
    <>
      {typeof edit?.text === "string" && (
        <button aria-pressed={showChanges} onClick={() => setShowChanges(!showChanges)}>
          Show changes
        </button>
      )}
      {edit && <button onClick={() => setEdit(name)}>Discard</button>}
      {saved && text !== null && (
        <button className="danger" onClick={() => write(null)}>
          Remove
        </button>
      )}
    </>
  );
  return (
    <Panel title={path} className="script-source" flush actions={editable && actions}>
      {isOvertaken(file) && !saving && (
        <Callout tone="warn">
          <div className="row spread">
            Someone has {file.digest ? "saved" : "removed"} this file since you began.
            <div className="row">
              <button onClick={() => setEdit(name)}>Take theirs</button>
              <button onClick={() => void keepMine()}>Keep mine</button>
            </div>
          </div>
        </Callout>
      )}
      {file.replaced && <Callout tone="neutral">The project’s own {name} takes the place of this one.</Callout>}
      {text === null && <Empty>The next save removes this file.</Empty>}
      {text === undefined && reading.error && <Callout>{reading.error.message}</Callout>}
      {typeof text === "string" && (
        <Editor
          path={path}
          text={text}
          onChange={editable && !file.shipped ? write : undefined}
          against={showChanges ? edit?.original : undefined}
          faults={ownFaults}
          target={target}
          vocabulary={vocabulary}
        />
      )}
    </Panel>
  );
}
