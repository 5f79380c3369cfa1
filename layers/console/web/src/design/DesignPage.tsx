import "./design.css";
import { ReactFlowProvider } from "@xyflow/react";
import type { ReactNode } from "react";
import type { Schemas } from "../api/client";
import { href, useRoute } from "../shell/route";
import { Callout, Empty } from "../ui/parts";
import { DraftContext, useDesign, useDrafting, type Edits } from "./draft";
import { FamilyForm } from "./FamilyForm";
import { Findings } from "./Findings";
import { graphs, type Graph } from "./graph";
import { GraphEditor } from "./GraphEditor";
import type { Model } from "./model";
import { Outline } from "./Outline";
import { ResourcesForm } from "./ResourcesForm";
import { Statistics } from "./Statistics";
import { Toolbar } from "./Toolbar";
import { TypeForm } from "./TypeForm";
import { paramsOf } from "./view";

export default function DesignPage() {
  const { design, error, edits } = useDesign();
  if (design) return <Studio design={design} edits={edits} />;
  return error ? (
    <Callout>{`The model cannot be opened here until its file is mended.\n${error.message}`}</Callout>
  ) : (
    <Empty>Reading the model…</Empty>
  );
}

/** The part of the model that the address names, or else its first pipeline. */
function partAt(model: Model, asked: URLSearchParams): { params: Record<string, string>; graph?: Graph; sheet?: ReactNode } {
  const [type, family, view] = [asked.get("type"), asked.get("family"), asked.get("view")];
  const all = graphs(model);
  const named = all.find((graph) => Object.entries(paramsOf(graph)).every(([key, value]) => asked.get(key) === value));
  if (named) return { params: paramsOf(named), graph: named };
  if (type && model.get("types", type)) return { params: { type }, sheet: <TypeForm name={type} /> };
  if (family && model.get("families", family)) return { params: { family }, sheet: <FamilyForm name={family} /> };
  if (view === "statistics") return { params: { view }, sheet: <Statistics /> };
  if (view === "resources" || !all[0]) return { params: { view: "resources" }, sheet: <ResourcesForm /> };
  return { params: paramsOf(all[0]), graph: all[0] };
}

function Studio({ design, edits }: { design: Schemas["Design"]; edits: Edits }) {
  const { draft, refusal, ...state } = useDrafting(design, edits);
  const route = useRoute();
  if (!draft) return refusal ? <Callout>{refusal.message}</Callout> : <Empty>Reading the model…</Empty>;
  const { params, graph, sheet } = partAt(draft.model, route.params);
  const stale = draft.model.revision !== design.revision;
  return (
    <DraftContext value={draft}>
      <div className={graph ? "design drawn" : "design"}>
        <div className="design-head stack">
          <Toolbar pipeline={graph?.pipeline} inForce={design.in_force} {...state} />
          {stale && (
            <Callout>The model&apos;s files have changed since these edits began, so they cannot be saved. Discard them to go on.</Callout>
          )}
          {!stale && refusal && <Callout>{refusal.message}</Callout>}
        </div>
        <Outline current={href("design", params)} />
        {graph ? (
          <ReactFlowProvider key={graph.name}>
            <GraphEditor graph={graph} />
          </ReactFlowProvider>
        ) : (
          <>
            {sheet}
            <div className="design-below">
              <Findings />
            </div>
          </>
        )}
      </div>
    </DraftContext>
  );
}
