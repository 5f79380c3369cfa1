import { useMutation, useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { api, body, queries } from "../api/client";
import { beat } from "../api/live";
import { notify } from "../ui/notices";
import { Callout, Field, Panel } from "../ui/parts";
import type { Sink } from "./sources";

const speeds = [0, 1, 10, 60, 600, 3600];
const route = "/api/v1/pipelines/{pipeline}/replays/{node}/{ticket}";

const newTicket = () => `console-${crypto.getRandomValues(new Uint32Array(1)).join("")}`;
/** A time may be typed as the page shows it, with a space. */
const iso = (time: string) => time.trim().replace(/\s+/, "T");

export function ReplayForm({
  sink,
  stored,
  query,
  onBegun,
}: {
  sink: Sink;
  stored?: boolean;
  query: string;
  onBegun: (ticket: string) => void;
}) {
  const [asked, setAsked] = useState({ from: "", to: "", speed: 60 });
  const begin = useMutation({
    mutationFn: (ticket: string) =>
      api.PUT(route, {
        params: { path: { ...sink, ticket } },
        body: { from: iso(asked.from), to: iso(asked.to), speed: asked.speed, query },
      }),
    onSuccess: (_, ticket) => onBegun(ticket),
  });
  if (!stored) {
    return (
      <Panel title="Replay">
        <small>Only a sink that stores its records can replay them, and {sink.node} does not.</small>
      </Panel>
    );
  }
  return (
    <Panel title="Replay">
      <form
        className="stack"
        onSubmit={(event) => {
          event.preventDefault();
          if (!begin.isPending) begin.mutate(newTicket());
        }}
      >
        <Field label="From">
          <input
            placeholder="the oldest record"
            value={asked.from}
            onChange={(event) => setAsked({ ...asked, from: event.target.value })}
          />
        </Field>
        <Field label="To" hint="In UTC, as in 2025-03-07 09:30.">
          <input placeholder="the latest record" value={asked.to} onChange={(event) => setAsked({ ...asked, to: event.target.value })} />
        </Field>
        <Field label="Speed">
          <select value={asked.speed} onChange={(event) => setAsked({ ...asked, speed: Number(event.target.value) })}>
            {speeds.map((speed) => (
              <option key={speed} value={speed}>
                {speed ? `${speed}×` : "as fast as it goes"}
              </option>
            ))}
          </select>
        </Field>
        {begin.error && <Callout>{begin.error.message}</Callout>}
        <button className="primary" aria-disabled={begin.isPending}>
          Start replay
        </button>
      </form>
    </Panel>
  );
}

/** Pauses a replay on the host. It asks how that stands, as the policy may pause it too. */
export function ReplayPause({ sink, ticket }: { sink: Sink; ticket: string }) {
  const replays = useQuery({
    queryKey: ["replays"],
    queryFn: ({ signal }) => body(api.GET("/api/v1/replays", { signal })),
    refetchInterval: beat,
  });
  const paused = replays.data?.find((replay) => replay.ticket === ticket)?.paused;
  const steer = useMutation({
    mutationFn: () => api.POST(paused ? `${route}/resume` : `${route}/pause`, { params: { path: { ...sink, ticket } } }),
    onError: (error) => notify(error.message, "bad"),
    onSettled: () => queries.invalidateQueries({ queryKey: ["replays"] }),
  });
  return <button onClick={() => steer.mutate()}>{paused ? "Resume" : "Pause"}</button>;
}
