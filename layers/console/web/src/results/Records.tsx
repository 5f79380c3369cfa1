import { useState } from "react";
import { number, rate } from "../ui/format";
import { Badge, Callout, Empty } from "../ui/parts";
import type { Feed } from "./feed";
import type { Output } from "./fields";
import { HeatMap } from "./HeatMap";
import { RecordChart } from "./RecordChart";
import { RecordTable } from "./RecordTable";
import { ReplayPause } from "./Replay";
import { useFeed, type Sink } from "./sources";

export type View = "Table" | "Chart" | "Heat map";

interface Props {
  sink: Sink;
  output: Output;
  view: View;
  query: string;
  /** That of a replay, to show in place of the live records. */
  ticket?: string;
  onLive: () => void;
}

/** One feed in one of the views, under a line that says how it stands. */
export function Records({ sink, output, view, query, ticket, onLive }: Props) {
  const [held, setHeld] = useState(false);
  const feed = useFeed(sink, query, ticket, held);
  const { state, error, received } = feed.standing.useValue();
  return (
    <>
      <div className="row results-standing">
        <Standing feed={feed} replay={!!ticket} held={held} />
        {ticket && state !== "ended" && <ReplayPause sink={sink} ticket={ticket} />}
        {ticket ? (
          <button onClick={onLive}>Back to live</button>
        ) : (
          <button onClick={() => setHeld(!held)}>{held ? "Resume" : "Pause"}</button>
        )}
      </div>
      {error && <Callout>{error}</Callout>}
      {received === 0 && !error && (
        <Empty>{ticket ? "The replay has given no records." : "Records appear here as the sink writes them."}</Empty>
      )}
      {view === "Table" && <RecordTable feed={feed} output={output} still={held || !!ticket} />}
      {view === "Chart" && <RecordChart feed={feed} output={output} />}
      {view === "Heat map" && <HeatMap feed={feed} output={output} />}
    </>
  );
}

function Standing({ feed, replay, held }: { feed: Feed; replay: boolean; held: boolean }) {
  const { state, received, missed, perSecond } = feed.standing.useValue();
  const label = { connecting: "connecting", ended: replay ? "replay ended" : "ended", open: replay ? "replay" : held ? "paused" : "live" }[
    state
  ];
  return (
    <p className="row">
      <Badge tone={replay ? "accent" : label === "live" ? "good" : "neutral"}>{label}</Badge>
      <span>{number(received)} received</span>
      {state === "open" && <span className="muted">{rate(perSecond)}</span>}
      {missed > 0 && (
        <span title="They came faster than this page takes them, or while it was hidden or cut off.">
          <Badge tone="warn">{number(missed)} missed</Badge>
        </span>
      )}
    </p>
  );
}
