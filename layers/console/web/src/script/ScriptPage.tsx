import "./script.css";
import { useQuery } from "@tanstack/react-query";
import { useMemo, useState, type KeyboardEvent } from "react";
import type { Schemas } from "../api/client";
import { usePolicy } from "../api/live";
import { useSession } from "../api/session";
import { useRoute } from "../shell/route";
import { plural } from "../ui/format";
import { Badge, Callout, Empty } from "../ui/parts";
import { Comparison, type Ordeal } from "./Comparison";
import { draft as draftStore, type Draft } from "./draft";
import { FileList } from "./FileList";
import { filesOf, folderQuery } from "./files";
import { Problems, Tests } from "./Findings";
import { Revisions, Shadow, Standing, Warnings } from "./InForce";
import { jumps } from "./PlaceLink";
import { SaveDialog } from "./SaveDialog";
import { Source } from "./Source";
import { useCheck, useComparison, useSave, useShadow, useTests } from "./trials";

const noEdits: Draft = {};
const tabs = ["Problems", "Tests", "Comparison", "Shadow", "Revisions"] as const;

export default function ScriptPage() {
  const folder = useQuery(folderQuery);
  const policy = usePolicy();
  if (folder.data && policy.data) return <Workbench folder={folder.data} policy={policy.data} />;
  const error = folder.error ?? policy.error;
  return error && <Callout>{error.message}</Callout>;
}

/** The file that the address names, and the line to go to. */
function usePlace() {
  const { params } = useRoute();
  const [path, line, jump] = [params.get("file"), Math.floor(Number(params.get("line"))), jumps.useValue()];
  return { path, target: useMemo(() => (line ? { line, jump } : undefined), [line, jump]) };
}

function Workbench({ folder, policy }: { folder: Schemas["ScriptFolder"]; policy: Schemas["Policy"] }) {
  const editable = useSession().is("manager");
  const kept = draftStore.useValue();
  const draft = editable ? kept : noEdits;
  const edited = Object.keys(draft).length;
  const files = filesOf(folder, draft);
  const { path, target } = usePlace();
  const open = files.find((file) => file.path === path) ?? files.find((file) => path?.endsWith(`/${file.name}`)) ?? files[0];

  const [tab, setTab] = useState<(typeof tabs)[number]>(editable ? "Problems" : "Revisions");
  const [ordeal, setOrdeal] = useState<Ordeal>({ minutes: 10, load: "" });
  const [saving, setSaving] = useState(false);
  const check = useCheck(draft, folder, editable);
  const [tests, comparison, shadow, save] = [useTests(), useComparison(), useShadow(), useSave(folder)];

  const runTests = () => {
    setTab("Tests");
    if (!tests.isPending) tests.mutate(draft);
  };
  const compare = () => {
    setTab("Comparison");
    if (!comparison.isPending) comparison.mutate({ draft, ...ordeal });
  };
  const castShadow = () => {
    setTab("Shadow");
    shadow.mutate(draft);
  };
  const askToSave = () => {
    save.reset();
    setSaving(edited > 0);
  };
  const onKey = (event: KeyboardEvent) => {
    const action = { s: askToSave, Enter: runTests }[event.key];
    if (!action || !editable || saving || !(event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    event.stopPropagation();
    action();
  };

  return (
    <div className="script-page stack" onKeyDownCapture={onKey}>
      <div className="row spread">
        <Standing policy={policy} />
        {editable && (
          <div className="row">
            <span className="muted">{edited > 0 ? `${plural(edited, "file")} not saved` : "No edits"}</span>
            <button title="Ctrl+Enter" aria-disabled={tests.isPending} onClick={runTests}>
              Run tests
            </button>
            <button aria-disabled={comparison.isPending} onClick={compare}>
              Compare
            </button>
            <button disabled={edited === 0} onClick={castShadow}>
              Run as shadow
            </button>
            <button title="Ctrl+S" className="primary" disabled={edited === 0} onClick={askToSave}>
              Save…
            </button>
          </div>
        )}
      </div>
      <Warnings policy={policy} />
      <div className="script-columns">
        <FileList folder={folder} files={files} open={open} faults={check.faults ?? []} editable={editable} />
        {open ? (
          <Source
            key={open.path}
            folder={folder}
            file={open}
            editable={editable}
            saving={save.isPending}
            faults={check.current ? check.faults : undefined}
            target={target}
          />
        ) : (
          <Empty>There are no scripts, so nothing adapts.</Empty>
        )}
        <section className="panel script-findings" aria-label="Findings">
          <header>
            {tabs.slice(editable ? 0 : tabs.indexOf("Shadow")).map((each) => (
              <button key={each} className="quiet" aria-label={each} aria-pressed={each === tab} onClick={() => setTab(each)}>
                {each} {each === "Problems" && !!check.faults?.length && <Badge tone="bad">{check.faults.length}</Badge>}
              </button>
            ))}
          </header>
          <div key={tab} className="content stack">
            {tab === "Problems" && <Problems check={check} />}
            {tab === "Tests" && <Tests tests={tests} draft={draft} />}
            {tab === "Comparison" && (
              <Comparison comparison={comparison} draft={draft} ordeal={ordeal} setOrdeal={setOrdeal} onRun={compare} />
            )}
            {tab === "Shadow" && <Shadow policy={policy} shadow={shadow} editable={editable} />}
            {tab === "Revisions" && <Revisions policy={policy} />}
          </div>
        </section>
      </div>
      {saving && <SaveDialog draft={draft} save={save} onClose={() => setSaving(false)} />}
    </div>
  );
}
