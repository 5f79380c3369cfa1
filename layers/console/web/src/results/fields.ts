import type { Schemas } from "../api/client";
import type { Entry } from "./feed";

export type Output = Schemas["Output"];

export const namesOf = (output: Output, ...types: string[]) =>
  (output.fields ?? []).filter((field) => types.includes(field.type)).map((field) => field.name);

/** The fields that can be drawn, the likeliest first. */
export const measuresOf = (output: Output) => [...namesOf(output, "float"), ...namesOf(output, "int").reverse()];

export const parse = (entry: Entry) => JSON.parse(entry.json) as Partial<Record<string, unknown>>;

/** Reads timestamps as seconds since 1970. Records in a row often have the same. */
export function timeReader() {
  let last = { text: "", seconds: NaN };
  return (text: unknown) => {
    if (typeof text === "string" && text !== last.text) last = { text, seconds: Date.parse(text) / 1000 };
    return last.seconds;
  };
}

/** A time as the records and a replay's range spell it, but for the T and the Z. */
export const utc = (seconds: number) =>
  new Date(Math.round(1000 * seconds))
    .toISOString()
    .replace("T", " ")
    .replace(/(\.000)?Z/, "");

const maxCharacters = 300;

export const shortened = (text: string) => (text.length > maxCharacters ? `${text.slice(0, maxCharacters)}…` : text);
