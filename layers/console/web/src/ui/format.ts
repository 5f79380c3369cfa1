/** Stands for what has not been measured, which is never the same as zero. */
export const unknown = "–";

const threeDigits = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });
const timeOfDay = new Intl.DateTimeFormat("en", { timeStyle: "medium", hourCycle: "h23" });

const known = (format: (value: number) => string) => (value?: number | null) => (value == null ? unknown : format(value));

export const number = known((value) => threeDigits.format(value));
export const rate = known((value) => `${number(value)}/s`);
export const percent = known((value) => `${Math.round(100 * value)}%`);

export const duration = known((seconds) => {
  const size = Math.abs(seconds);
  if (size >= 120) return size >= 7200 ? `${number(seconds / 3600)} h` : `${number(seconds / 60)} min`;
  if (size >= 0.9995 || size === 0) return `${number(seconds)} s`;
  return size >= 0.0009995 ? `${number(seconds * 1e3)} ms` : `${number(seconds * 1e6)} µs`;
});

export const bytes = known((value) => {
  const power = Math.max(0, Math.min(4, Math.floor(Math.log10(Math.abs(value)) / 3)));
  return `${number(value / 1000 ** power)} ${["B", "kB", "MB", "GB", "TB"][power] ?? ""}`;
});

/** The local time of day, of a time from the API or of milliseconds since 1970. */
export const clock = (time: string | number) => timeOfDay.format(new Date(time));

export const plural = (count: number, noun: string) => `${count} ${noun}${count === 1 ? "" : "s"}`;
