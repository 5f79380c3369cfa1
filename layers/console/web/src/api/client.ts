import { QueryClient } from "@tanstack/react-query";
import createClient from "openapi-fetch";
import type { components, paths } from "../../generated/api";
import { credential, signOut } from "./credential";

/** The API's types, as in Schemas["Status"]. `make lint-console` makes them from the Go source. */
export type Schemas = components["schemas"];

/** An answer of the host that says no. */
export class Refusal extends Error {
  constructor(
    readonly status: number,
    problem?: Schemas["ErrorModel"],
  ) {
    const causes = (problem?.errors ?? []).map((cause) => [cause.location, cause.message].filter(Boolean).join(": "));
    super([problem?.detail ?? `the host answered ${status}`, ...causes].join("; "));
  }
}

async function send(request: Request): Promise<Response> {
  const { token } = credential.get();
  request.headers.set("Authorization", `Bearer ${token ?? ""}`);
  const response = await fetch(request, { cache: "no-store" }).catch((cause: unknown) => {
    throw new Error("the host does not answer", { cause });
  });
  if (response.status === 401 && token && token === credential.get().token) signOut("Your session has ended.");
  if (response.ok) return response;
  throw new Refusal(response.status, (await response.json().catch(() => undefined)) as Schemas["ErrorModel"] | undefined);
}

/** Calls the host as the one who is signed in. It throws a Refusal for any answer but success. */
export const api = createClient<paths>({ baseUrl: new URL("..", location.href).href, fetch: send });

/** The body of a call's answer: `await body(api.GET("/api/v1/status"))`. */
export async function body<T>(call: Promise<{ data?: T }>): Promise<T> {
  return (await call).data as T;
}

// The host is often on this machine, so it does not matter whether the browser is online.
export const queries = new QueryClient({
  defaultOptions: { queries: { retry: false, networkMode: "always" }, mutations: { networkMode: "always" } },
});
credential.subscribe(() => queries.clear());
