import { useQuery } from "@tanstack/react-query";
import { api, body, queries, type Schemas } from "../api/client";
import { beat } from "../api/live";

export const seriesOf = (subject: string, observable: string) => `${subject}:${observable}`;

export function partsOf(series: string) {
  const colon = series.lastIndexOf(":");
  return { subject: series.slice(0, Math.max(0, colon)), observable: series.slice(colon + 1) };
}

/** Everything that can be charted, with the observables that it has now. */
export function subjectsOf(status: Schemas["Status"]): Map<string, string[]> {
  const subjects = new Map<string, string[]>();
  const add = (subject: string, values?: object | null) => subjects.set(subject, Object.keys(values ?? {}));
  add("", status.observables);
  for (const [name, pipeline] of Object.entries(status.pipelines)) {
    add(name, pipeline.observables);
    for (const node of pipeline.order ?? []) add(`${name}/${node}`, pipeline.nodes[node]?.observables);
  }
  for (const machine of status.machines ?? []) if (machine.observables) add(`machine ${machine.name}`, machine.observables);
  for (const device of status.devices ?? []) subjects.set(`device ${device.name}`, ["load", "free_engines"]);
  return subjects;
}

interface Past {
  times: number[];
  values: (number | null)[][];
}

const hour = 3600;

/** The last hour of some series. After the first time, it asks only for what is new. */
export function usePast(series: string[]): Past | undefined {
  const queryKey = ["history", ...series];
  return useQuery({
    queryKey,
    queryFn: async ({ signal }) => {
      const known = queries.getQueryData<Past>(queryKey);
      const after = Math.round(1000 * (known?.times.at(-1) ?? 0));
      const { times, values } = await body(api.GET("/api/v1/history", { params: { query: { series, after } }, signal }));
      const latest = { times, values: values.map((each) => each ?? []) };
      return known ? joined(known, latest) : latest;
    },
    refetchInterval: beat,
    structuralSharing: false,
    gcTime: 10_000,
  }).data;
}

function joined(known: Past, latest: Past): Past {
  const [next, [beforeLast, last]] = [latest.times[0], known.times.slice(-2)];
  if (next === undefined) return known;
  const first = known.times.findIndex((time) => time > next - hour);
  if (first < 0) return latest;
  // No line is drawn across a time for which the host was gone.
  const gap = last && beforeLast && next - last > 3 * Math.max(1, last - beforeLast) ? [last + 1] : [];
  return {
    times: known.times.slice(first).concat(gap, latest.times),
    values: known.values.map((values, at) =>
      values.slice(first).concat(
        gap.map(() => null),
        latest.values[at] ?? [],
      ),
    ),
  };
}
