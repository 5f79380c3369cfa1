import { useQuery } from "@tanstack/react-query";
import { bytes, duration, number, percent, rate, unknown } from "../ui/format";
import { api, body } from "./client";

const bytesPerSecond = (value?: number | null) => (value == null ? unknown : `${bytes(value)}/s`);

const units: [typeof number, string][] = [
  [rate, "input_rate output_rate errors"],
  [duration, "service_time latency latency_p99 enactment_delay enactment_pause startup late_time watched_time since_rescale"],
  [percent, "load capacity blocked shed_ratio cpu"],
  [bytes, "memory"],
  [bytesPerSecond, "volume"],
];
const formats = new Map(units.flatMap(([format, names]) => names.split(" ").map((name) => [name, format])));

export function formatOf(observable: string, subject: string) {
  if (observable === "memory" && !subject.includes("/")) return percent; // a machine's is a share
  return formats.get(observable) ?? number;
}

/** The observables of nodes, with what each means. */
export function useObservables() {
  return useQuery({ queryKey: ["observables"], queryFn: () => body(api.GET("/api/v1/observables")) }).data ?? [];
}
