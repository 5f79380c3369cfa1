import { replaceEqualDeep, useQuery } from "@tanstack/react-query";
import type { Tone } from "../ui/parts";
import { api, body, queries, type Schemas } from "./client";
import { beat } from "./live";

export type Decision = Schemas["Decision"];

/** As many as the host remembers. */
const kept = 5000;
/** The milliseconds for which a decision is asked for again, as it may yet gain an outcome and an effect. */
const unsettled = 60_000;
const queryKey = ["decisions"];

export async function fetchDecisions(limit: number, all = false) {
  return (await body(api.GET("/api/v1/decisions", { params: { query: { limit, all } } }))) ?? [];
}

/** Asks for the latest few, and for all only if those do not join what is known. */
async function catchUp(): Promise<Decision[]> {
  const known = queries.getQueryData<Decision[]>(queryKey) ?? [];
  const settled = known.findLastIndex((decision) => Date.parse(decision.time) < Date.now() - unsettled) + 1;
  if (known.length === 0) return fetchDecisions(kept);
  const latest = await fetchDecisions(Math.min(kept, known.length - settled + 20));
  const joint = known.findLastIndex(({ id, time }) => id === latest[0]?.id && time === latest[0]?.time);
  if (joint < 0) return fetchDecisions(kept);
  const before = known.slice(joint);
  const after = replaceEqualDeep(before, latest);
  return after === before ? known : [...known.slice(0, joint), ...after].slice(-kept);
}

/** The real decisions, oldest first. */
export function useDecisions() {
  return useQuery({ queryKey, queryFn: catchUp, refetchInterval: beat, structuralSharing: false }).data;
}

export const headline = (decision: Decision) => decision.commands?.join(", ") ?? `${decision.subject ?? "cluster"}: ${decision.verdict}`;

/** How a decision ended, in a word or two. */
export function ending({ verdict, outcome, commands }: Decision): { text: string; tone: Tone } {
  if (outcome?.result === "proposed") return { text: outcome.result, tone: "accent" };
  if (outcome) return { text: outcome.result, tone: outcome.result === "applied" ? "good" : "bad" };
  if (verdict === "acted") return { text: commands ? "no outcome yet" : verdict, tone: "accent" };
  return { text: verdict, tone: verdict === "no action" ? "neutral" : verdict === "refused" ? "warn" : "bad" };
}

/** Whether a decision is about a node or pipeline, or changed it. The empty subject is the whole host. */
export function concerns(decision: Decision, subject: string) {
  const related = (other = "") => other === subject || other.startsWith(`${subject}/`) || subject.startsWith(`${other}/`);
  const changed = decision.trigger === "order" ? [] : (decision.commands ?? []);
  return subject === "" || related(decision.subject) || changed.some((command) => related(command.split(" ")[1]));
}
