import { useMutation, useQuery } from "@tanstack/react-query";
import { notify } from "../ui/notices";
import { api, body, queries, type Schemas } from "./client";

/** The milliseconds between two looks at what changes. */
export const beat = 1000;

/** What the host is doing, or last did. Parts that have not changed keep their identity. Not for the role application. */
export function useStatus(): Schemas["Status"] | undefined {
  return useQuery({
    queryKey: ["status"],
    queryFn: ({ signal }) => body(api.GET("/api/v1/status", { signal })),
    refetchInterval: beat,
  }).data;
}

/** The policy's status with its details. */
export function usePolicy() {
  return useQuery({ queryKey: ["policy"], queryFn: ({ signal }) => body(api.GET("/api/v1/policy", { signal })), refetchInterval: beat });
}

/** Gives commands in qmctl's words, tells how each went, and then refreshes what is on view. */
export function useCommand() {
  return useMutation({
    mutationFn: (request: Schemas["CommandRequest"]) => body(api.POST("/api/v1/commands", { body: request })),
    onSuccess: (reply) => notify(`${reply.command}: ${reply.result}`),
    onError: (error) => notify(error.message, "bad"),
    onSettled: () => queries.invalidateQueries(),
  });
}
