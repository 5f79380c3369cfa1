import { useMutation, useQuery } from "@tanstack/react-query";
import { api, body, queries, type Schemas } from "../api/client";
import { user } from "../api/credential";
import { go, useRoute } from "../shell/route";
import { notify } from "../ui/notices";
import { store } from "../ui/store";
import { seriesOf } from "./series";

type Cockpit = Schemas["Cockpit"];

export const limits = { charts: 24, series: 8 };

const queryKey = ["cockpits"];
/** Changes that are not saved, by cockpit, or by pipeline for an overview. They last until the tab is closed or reloaded. */
const drafts = store(new Map<string, Cockpit>());
user.subscribe(() => drafts.set(new Map()));

function overview(pipeline: string, isJob: boolean): Cockpit {
  const charts = [["input_rate", "output_rate"], ...(isJob ? [["load"], ["backlog"]] : [["load", "slots"], ["latency_p99"]])];
  return { name: "", minutes: 5, charts: charts.map((names) => ({ series: names.map((name) => seriesOf(pipeline, name)) })) };
}

/** The cockpit that the address names, or else the overview of a pipeline, with the means to change it. */
export function useCockpit(pipeline: string, isJob: boolean) {
  const { params } = useRoute();
  const listing = useQuery({ queryKey, queryFn: () => body(api.GET("/api/v1/cockpits")) });
  const saved = listing.data ?? [];
  const original = saved.find(({ name }) => name === params.get("cockpit")) ?? overview(pipeline, isJob);
  const key = original.name ? `cockpit ${original.name}` : pipeline;
  const draft = drafts.useValue().get(key);
  const cockpit = draft ?? original;

  const open = (name: string) => go("run", { pipeline, ...(name && { cockpit: name }) });
  const change = (changes: Partial<Cockpit>) => drafts.set(new Map(drafts.get()).set(key, { ...cockpit, ...changes }));
  const revert = () => drafts.set(new Map([...drafts.get()].filter(([other]) => other !== key)));
  const storing = useMutation({
    mutationFn: (name: string | null) =>
      name === null
        ? body(api.DELETE("/api/v1/cockpits", { params: { query: { name: original.name } } }))
        : body(api.PUT("/api/v1/cockpits", { body: { ...cockpit, name } })),
    onSuccess: (all, name) => {
      queries.setQueryData(queryKey, all);
      revert();
      open(name ?? "");
      notify(name === null ? `Deleted the cockpit ${original.name}` : `Saved the cockpit ${name}`);
    },
    onError: (error) => notify(error.message, "bad"),
  });

  /** Gives a chart other series. One past the last is a new chart, and one without series goes. */
  const setChart = (at: number, series: string[]) =>
    change({ charts: cockpit.charts.toSpliced(at, 1, ...(series.length > 0 ? [{ series }] : [])) });

  return {
    ...cockpit,
    names: saved.map(({ name }) => name),
    trouble: listing.error,
    changed: draft !== undefined,
    full: cockpit.charts.length >= limits.charts,
    open,
    change,
    revert,
    setChart,
    save: (name: string) => storing.mutate(name),
    remove: () => storing.mutate(null),
  };
}

export type OpenCockpit = ReturnType<typeof useCockpit>;
