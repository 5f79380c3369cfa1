import type { Tone } from "../ui/parts";

/** The bands of load, from the lowest. */
export const bands = [
  { from: 0, tone: "good", word: "easy" },
  { from: 0.7, tone: "warn", word: "busy" },
  { from: 1, tone: "bad", word: "overloaded" },
] as const;

export function bandOf(load?: number): { tone: Tone; word: string } {
  return bands.findLast((band) => load !== undefined && load >= band.from) ?? { tone: "neutral", word: "not measured" };
}
