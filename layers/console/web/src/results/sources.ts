import { useEffect, useState } from "react";
import { api, body, Refusal } from "../api/client";
import { beat } from "../api/live";
import { store } from "../ui/store";
import { Feed, type Digest } from "./feed";
import { sleep } from "./pace";

export interface Sink {
  pipeline: string;
  node: string;
}

const hidden = store(document.hidden);
document.addEventListener("visibilitychange", () => hidden.set(document.hidden));

const messageOf = (error: unknown) => (error instanceof Error ? error.message : String(error));

/** Comes back after a break, unless the request itself is at fault. */
async function followLive(feed: Feed, path: Sink, query: string, signal: AbortSignal) {
  for (;;) {
    try {
      const params = { path, query: { query }, header: { "Last-Event-ID": feed.last } };
      const stream = await body(api.GET("/api/v1/pipelines/{pipeline}/results/{node}", { params, parseAs: "stream", signal }));
      if (stream && (await feed.read(stream, true)) === "behind") continue;
      feed.enter("connecting");
    } catch (error) {
      if (signal.aborted) return;
      if (error instanceof Refusal && error.status < 500) {
        feed.enter("ended", error.message);
        return;
      }
      feed.enter("connecting", error instanceof Refusal ? error.message : undefined);
    }
    await sleep(beat);
  }
}

async function followReplay(feed: Feed, path: Sink & { ticket: string }, signal: AbortSignal) {
  try {
    const stream = await body(
      api.GET("/api/v1/pipelines/{pipeline}/replays/{node}/{ticket}", { params: { path }, parseAs: "stream", signal }),
    );
    if (stream) await feed.read(stream, false);
    feed.enter("ended");
  } catch (error) {
    if (!signal.aborted) feed.enter("ended", messageOf(error));
  }
}

/**
 * The records of a sink, or with a ticket of its replay. For other records, give the caller another key.
 * A hidden tab lets go of the live ones, as a browser has few connections for a host; a replay would end with its reader.
 */
export function useFeed({ pipeline, node }: Sink, query: string, ticket: string | undefined, held: boolean) {
  const [feed] = useState(() => new Feed());
  const resting = hidden.useValue() && !ticket;
  useEffect(() => {
    if (resting) return;
    const leaving = new AbortController();
    void (ticket
      ? followReplay(feed, { pipeline, node, ticket }, leaving.signal)
      : followLive(feed, { pipeline, node }, query, leaving.signal));
    return () => leaving.abort();
  }, [feed, pipeline, node, query, ticket, resting]);
  useEffect(() => feed.publish(held), [feed, held]);
  return feed;
}

/** The view of a digest of the feed. A new `make` begins a new digest. */
export function useDigest<View>(feed: Feed, make: () => Digest<View>) {
  const [view, setView] = useState<View>();
  useEffect(() => {
    const digest = make();
    return feed.watch(digest, () => setView(digest.view()));
  }, [feed, make]);
  return view;
}
