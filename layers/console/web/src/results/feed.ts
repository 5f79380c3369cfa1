import { createParser, type EventSourceMessage } from "eventsource-parser";
import { store } from "../ui/store";
import { Pace } from "./pace";

/** A record as it came. Only those who need its fields parse it. */
export interface Entry {
  number: number;
  /** In seconds since 1970. */
  arrived: number;
  json: string;
}

/** Sums up records as they come, so that a view costs the same at any rate. */
export interface Digest<View> {
  add(entry: Entry): void;
  /** Says that records are missing here. */
  skip?(): void;
  view(): View;
}

export interface Standing {
  state: "connecting" | "open" | "ended";
  error?: string;
  received: number;
  missed: number;
  /** Of those received. */
  perSecond?: number;
}

/** At least so many of the latest records are kept, unless they are longer than this together. */
const kept = { records: 10_000, characters: 8_000_000 };
/** The milliseconds between two views. */
const frame = 250;
const pieceLength = 1 << 16;

/** The records of one sink or replay. It lives outside React, which hears from it a few times a second. */
export class Feed {
  readonly standing = store<Standing>({ state: "connecting", received: 0, missed: 0 });
  /** The number of the last record that was received or missed. */
  last = 0;

  private entries: Entry[] = [];
  private characters = 0;
  private readonly counts = { received: 0, missed: 0 };
  private readonly viewers = new Map<Digest<unknown>, () => void>();
  private shown = 0;
  private history: { at: number; received: number }[] = [];

  /** Gives a digest the records that are kept and all that follow, and calls show whenever there is more to see. */
  watch(digest: Digest<unknown>, show: () => void) {
    this.entries.forEach((entry) => digest.add(entry));
    this.viewers.set(digest, show);
    show();
    return () => void this.viewers.delete(digest);
  }

  latest() {
    return this.entries.slice(-kept.records);
  }

  /** Brings the counts up to date, and the views unless they are held, until the function that it returns is called. */
  publish(held: boolean) {
    const timer = setInterval(() => {
      const now = { at: performance.now(), received: this.counts.received };
      this.history = [...this.history.slice(-11), now];
      const [then = now] = this.history;
      const perSecond = then === now ? undefined : Math.round((10_000 * (now.received - then.received)) / (now.at - then.at)) / 10;
      this.standing.set({ ...this.standing.get(), ...this.counts, perSecond });
      if (held || this.shown === now.received) return;
      this.shown = now.received;
      this.viewers.forEach((show) => show());
    }, frame);
    return () => clearInterval(timer);
  }

  enter(state: Standing["state"], error?: string) {
    this.standing.set({ ...this.standing.get(), state, error });
  }

  /**
   * Takes server-sent events until the last, and throws unless that says that the records are complete.
   * A live stream that it cannot keep up with is given up, as what waits on the way would only grow older.
   */
  async read(stream: ReadableStream<Uint8Array>, live: boolean): Promise<"complete" | "behind"> {
    let end: { error?: string } | undefined;
    let arrived = 0;
    const parser = createParser({
      onEvent: (event) => {
        if (event.event === "end") end = JSON.parse(event.data) as typeof end;
        else this.take(event, arrived);
      },
    });
    const [reader, decoder, pace] = [stream.getReader(), new TextDecoder(), new Pace()];
    this.enter("open");
    for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
      for (let at = 0; at < chunk.value.length; at += pieceLength) {
        const piece = decoder.decode(chunk.value.subarray(at, at + pieceLength), { stream: true });
        arrived = Date.now() / 1000;
        await pace.work(() => parser.feed(piece));
        if (live && pace.behind) return reader.cancel().then(() => "behind");
      }
    }
    if (!end || end.error) throw new Error(end?.error ?? "the host went away before the end");
    return "complete";
  }

  private take({ id, event, data }: EventSourceMessage, arrived: number) {
    this.last = Number(id);
    if (event === "missed") {
      this.counts.missed += (JSON.parse(data) as { missed: number }).missed;
      for (const digest of this.viewers.keys()) digest.skip?.();
      return;
    }
    const entry = { number: this.last, arrived, json: data };
    this.counts.received++;
    for (const digest of this.viewers.keys()) digest.add(entry);
    this.entries.push(entry);
    this.characters += data.length;
    if (this.entries.length >= 2 * kept.records || this.characters > 2 * kept.characters) {
      this.entries = this.entries.slice(this.entries.length >> 1);
      this.characters = this.entries.reduce((sum, { json }) => sum + json.length, 0);
    }
  }
}
