import "../ui/index.css";
import "./results.css";
import { useQuery } from "@tanstack/react-query";
import { Fragment, useState } from "react";
import { api, body, type Schemas } from "../api/client";
import { beat } from "../api/live";
import { href, useRoute } from "../shell/route";
import { Badge, Callout, Empty, Panel } from "../ui/parts";
import { measuresOf, namesOf, type Output } from "./fields";
import { Parameters } from "./Parameters";
import { Records, type View } from "./Records";
import { ReplayForm } from "./Replay";

type Pipeline = Schemas["Descriptor"];

export default function ResultsPage() {
  const { params } = useRoute();
  const { data: pipelines, error } = useQuery({
    queryKey: ["descriptors"],
    queryFn: ({ signal }) => body(api.GET("/api/v1/pipelines", { signal })),
    select: (all) => all?.filter(({ outputs }) => outputs?.length), // a job on Flink has none
    refetchInterval: beat,
  });
  if (!pipelines) return error && <Callout>{error.message}</Callout>;
  const pipeline = pipelines.find(({ name }) => name === params.get("pipeline")) ?? pipelines[0];
  const output = pipeline?.outputs?.find(({ node }) => node === params.get("sink")) ?? pipeline?.outputs?.[0];
  if (!pipeline || !output) return <Empty>There are no results, as no pipeline has a sink.</Empty>;
  return (
    <div className="results-page">
      <Panel title="Sinks" flush>
        <nav className="index" aria-label="Sinks">
          {pipelines.map(({ name, state, outputs }) => (
            <Fragment key={name}>
              <h3>
                {name} {state !== "started" && <Badge>{state}</Badge>}
              </h3>
              <ul>
                {outputs?.map((each) => (
                  <li key={each.node}>
                    <a
                      href={href("results", { pipeline: name, sink: each.node })}
                      aria-label={`${name}/${each.node}`}
                      aria-current={each === output ? "page" : undefined}
                    >
                      <span className="clipped">{each.node}</span>
                      {each.stored && <small>stored</small>}
                    </a>
                  </li>
                ))}
              </ul>
            </Fragment>
          ))}
        </nav>
      </Panel>
      <SinkView key={JSON.stringify([pipeline.name, output])} pipeline={pipeline} output={output} />
    </div>
  );
}

function viewsOf(output: Output): View[] {
  if (measuresOf(output).length === 0) return ["Table"];
  return namesOf(output, "string").length < 2 ? ["Table", "Chart"] : ["Table", "Chart", "Heat map"];
}

function exampleFilter(output: Output) {
  const [measure] = measuresOf(output);
  return measure ? `Filter, as in ${measure} > 0` : "Filter";
}

function SinkView({ pipeline, output }: { pipeline: Pipeline; output: Output }) {
  const views = viewsOf(output);
  const [view, setView] = useState<View>(views.includes("Heat map") && measuresOf(output)[0] === "correlation" ? "Heat map" : "Table");
  const [query, setQuery] = useState("");
  const [ticket, setTicket] = useState<string>();
  const sink = { pipeline: pipeline.name, node: output.node };
  const actions = (
    <>
      <input
        className="results-filter"
        aria-label="Filter"
        placeholder={exampleFilter(output)}
        maxLength={2000}
        title={ticket ? "Enter applies it to the next replay." : "Enter applies it."}
        onKeyDown={(event) => event.key === "Enter" && setQuery(event.currentTarget.value.trim())}
        onBlur={(event) => setQuery(event.target.value.trim())}
      />
      {views.map((each) => (
        <button key={each} aria-pressed={each === view} onClick={() => setView(each)}>
          {each}
        </button>
      ))}
    </>
  );
  return (
    <>
      <Panel title={`${sink.pipeline}/${sink.node}`} className="results-records" actions={actions} flush>
        <Records
          key={ticket ?? `live ${query}`}
          sink={sink}
          output={output}
          view={view}
          query={ticket ? "" : query}
          ticket={ticket}
          onLive={() => setTicket(undefined)}
        />
      </Panel>
      <div className="stack results-side">
        <Parameters pipeline={pipeline} />
        <ReplayForm sink={sink} stored={output.stored} query={query} onBegun={setTicket} />
      </div>
    </>
  );
}
