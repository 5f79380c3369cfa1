import type { Digest, Entry } from "./feed";
import { parse, shortened, timeReader } from "./fields";

export const maxLines = 8;
const maxPoints = 600;

export interface Drawn {
  times: number[];
  series: { label: string; values: (number | null)[] }[];
  /** The seconds that a point stands for, if any is the mean of several records. */
  width?: number;
  /** Whether there are more keys than lines. */
  crowded: boolean;
}

/** The sum and the count of each line's values. */
type Bucket = Float64Array;

/** A field over time, with a line for each of the first values of another. Its points grow wider as time goes on, and so stay few. */
export class Lines implements Digest<Drawn> {
  private readonly lines = new Map<unknown, number>();
  private readonly timeOf = timeReader();
  private buckets = new Map<number, Bucket>();
  private width = 1 / 1024;
  private crowded = false;
  private averaged = false;

  /** Without a field for the time, it is that of arrival. */
  constructor(private readonly fields: { value: string; key?: string; time?: string }) {}

  add(entry: Entry) {
    const record = parse(entry);
    const { value: valueField, key: keyField, time: timeField } = this.fields;
    const [value, key] = [record[valueField], keyField ? record[keyField] : valueField];
    const time = timeField ? this.timeOf(record[timeField]) : entry.arrived;
    if (typeof value !== "number" || Number.isNaN(time)) return;
    const line = this.lines.get(key) ?? this.lines.size;
    if (line === maxLines) {
      this.crowded = true;
      return;
    }
    this.lines.set(key, line);
    this.count(Math.floor(time / this.width), line, value, 1);
    while (this.buckets.size > maxPoints) this.widen();
  }

  private count(place: number, line: number, sum: number, count: number) {
    const bucket = this.buckets.get(place) ?? new Float64Array(2 * maxLines);
    this.buckets.set(place, bucket);
    bucket[2 * line] = (bucket[2 * line] ?? 0) + sum;
    const total = (bucket[2 * line + 1] ?? 0) + count;
    bucket[2 * line + 1] = total;
    this.averaged ||= total > 1;
  }

  private widen() {
    const narrow = this.buckets;
    [this.buckets, this.width] = [new Map<number, Bucket>(), 2 * this.width];
    for (const [place, bucket] of narrow) {
      for (const line of this.lines.values()) this.count(Math.floor(place / 2), line, bucket[2 * line] ?? 0, bucket[2 * line + 1] ?? 0);
    }
  }

  /** A line keeps its last value until it has another. */
  view(): Drawn {
    const buckets = [...this.buckets].sort(([a], [b]) => a - b);
    const series = [...this.lines].map(([key, line]) => {
      let last: number | null = null;
      const values = buckets.map(([, { [2 * line]: sum = 0, [2 * line + 1]: count = 0 }]) => (last = count > 0 ? sum / count : last));
      return { label: shortened(String(key)), values };
    });
    return {
      times: buckets.map(([place]) => place * this.width),
      series,
      width: this.averaged ? this.width : undefined,
      crowded: this.crowded,
    };
  }
}
