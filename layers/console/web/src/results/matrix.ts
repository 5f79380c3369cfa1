import type { Digest, Entry } from "./feed";
import { parse, timeReader } from "./fields";

export const maxNames = 1024;

export interface Grid {
  /** In order of arrival. */
  names: string[];
  /** Row by row, and NaN where there is none. */
  values: Float32Array;
  /** The event time of the latest, in seconds since 1970. */
  time?: number;
  crowded: boolean;
}

/**
 * The latest value for each pair of names. Records come in rounds of one event time; a pair that
 * a whole round has left out has no value any more, unless records were missed in that round.
 */
export class Matrix implements Digest<Grid> {
  private readonly places = new Map<string, number>();
  private readonly values = new Float32Array(maxNames * maxNames);
  private readonly rounds = new Int32Array(maxNames * maxNames);
  private readonly timeOf = timeReader();
  private round = { number: 1, time: NaN, whole: true };
  private lastWhole = 1;
  private crowded = false;

  constructor(private readonly fields: { row: string; column: string; value: string; time?: string }) {}

  add(entry: Entry) {
    const record = parse(entry);
    const time = this.fields.time ? this.timeOf(record[this.fields.time]) : NaN;
    if (time > this.round.time) {
      if (this.round.whole) this.lastWhole = this.round.number;
      this.round = { number: this.round.number + 1, time, whole: true };
    }
    this.round.time ||= time;
    const [row, column] = [this.placeOf(record[this.fields.row]), this.placeOf(record[this.fields.column])];
    if (row === undefined || column === undefined) return;
    this.values[row * maxNames + column] = Number(record[this.fields.value] ?? NaN);
    this.rounds[row * maxNames + column] = this.round.number;
  }

  skip() {
    this.round.whole = false;
  }

  private placeOf(value: unknown) {
    const name = String(value);
    if (!this.places.has(name) && this.places.size < maxNames) this.places.set(name, this.places.size);
    this.crowded ||= !this.places.has(name);
    return this.places.get(name);
  }

  /** A pair that is given one way round counts for both. */
  view(): Grid {
    const size = this.places.size;
    const values = new Float32Array(size * size).fill(NaN);
    for (let row = 0; row < size; row++) {
      for (let column = 0; column < size; column++) {
        if ((this.rounds[row * maxNames + column] ?? 0) < this.lastWhole) continue;
        const value = this.values[row * maxNames + column] ?? NaN;
        values[row * size + column] = value;
        if (Number.isNaN(values[column * size + row])) values[column * size + row] = value;
      }
    }
    return { names: [...this.places.keys()], values, time: this.round.time || undefined, crowded: this.crowded };
  }
}

export const valueAt = (grid: Grid, row: number, column: number) => grid.values[row * grid.names.length + column] ?? NaN;

/** The names in an order that keeps those with high values together: each is the closest to the last few before it. */
export function grouped(grid: Grid): string[] {
  const pull = new Map(grid.names.map((_, at) => [at, 0]));
  const order: string[] = [];
  for (let next = 0; pull.delete(next);) {
    order.push(grid.names[next] ?? "");
    const [placed, best] = [next, { pull: -Infinity }];
    for (const [other, earlier] of pull) {
      const now = earlier / 2 + (valueAt(grid, placed, other) || 0);
      pull.set(other, now);
      if (now > best.pull) [best.pull, next] = [now, other];
    }
  }
  return order;
}

/** The pairs with the largest values, whatever their signs. */
export function strongest(grid: Grid, count: number) {
  const pairs: { row: number; column: number; value: number }[] = [];
  let least = -1;
  for (let row = 0; row < grid.names.length; row++) {
    for (let column = 0; column < grid.names.length; column++) {
      const value = valueAt(grid, row, column);
      if (!(Math.abs(value) > least) || (column < row && value === valueAt(grid, column, row))) continue;
      pairs.push({ row, column, value });
      pairs.sort((a, b) => Math.abs(b.value) - Math.abs(a.value)).splice(count);
      least = Math.abs(pairs[count - 1]?.value ?? 0) || least;
    }
  }
  return pairs;
}
