import { keepPreviousData, useMutation, useQuery } from "@tanstack/react-query";
import { api, body, queries, type Schemas } from "../api/client";
import { useCalm } from "../ui/calm";
import { notify } from "../ui/notices";
import { editsOf, rebase, type Draft } from "./draft";
import { pathIn, textQuery } from "./files";

/** The milliseconds without a keystroke after which a draft is checked. */
const lull = 350;

/** The faults of the draft. While `current` is false they are those of an earlier one. */
export function useCheck(draft: Draft, folder: Schemas["ScriptFolder"], enabled: boolean) {
  const rested = useCalm(draft, lull);
  const check = useQuery({
    queryKey: ["script check", editsOf(rested), folder],
    queryFn: ({ signal }) => body(api.POST("/api/v1/scripts/check", { body: { edits: editsOf(rested) }, signal })),
    placeholderData: keepPreviousData,
    refetchInterval: ({ state }) => state.error !== null && 3000,
    gcTime: 0,
    enabled,
  });
  return { ...check.data, error: check.error, current: rested === draft && check.isSuccess && !check.isPlaceholderData };
}

export type Check = ReturnType<typeof useCheck>;

export const useTests = () =>
  useMutation({ mutationFn: (draft: Draft) => body(api.POST("/api/v1/scripts/test", { body: { edits: editsOf(draft) } })) });

export const useComparison = () =>
  useMutation({
    mutationFn: ({ draft, ...against }: { draft: Draft; minutes: number; load: string }) =>
      body(api.POST("/api/v1/scripts/compare", { body: { edits: editsOf(draft), ...against } })),
  });

export const useShadow = () =>
  useMutation({
    mutationFn: async (draft: Draft | null) => {
      await (draft ? api.PUT("/api/v1/scripts/shadow", { body: { edits: editsOf(draft) } }) : api.DELETE("/api/v1/scripts/shadow"));
    },
    onSettled: () => queries.invalidateQueries({ queryKey: ["policy"] }),
  });

export const useSave = (folder: Schemas["ScriptFolder"]) =>
  useMutation({
    mutationFn: ({ draft, reason }: { draft: Draft; reason: string }) =>
      body(api.POST("/api/v1/scripts/save", { body: { edits: editsOf(draft), reason } })),
    onSuccess: async ({ revision, refusal }, { draft }) => {
      if (refusal) notify(`The files are saved, but not in force: ${refusal}`, "bad");
      else notify(`Saved. Revision ${revision} is in force.`);
      await queries.invalidateQueries();
      for (const { name, text } of editsOf(draft)) {
        rebase(name, text === null ? undefined : await queries.query(textQuery(pathIn(folder, name))));
      }
    },
  });
