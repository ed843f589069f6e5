import { QueryCache, QueryClient, useQuery } from "@tanstack/react-query";
import { answer, api, Refusal } from "./client";

export const queries: QueryClient = new QueryClient({
  // "always", because a server on this machine needs no network.
  defaultOptions: { queries: { retry: false, networkMode: "always" }, mutations: { networkMode: "always" } },
  queryCache: new QueryCache({
    onError(error, query) {
      if (error instanceof Refusal && error.status === 401 && query.queryKey[0] !== "session")
        void queries.invalidateQueries({ queryKey: ["session"] });
    },
  }),
});

/** Asks again every few seconds, while the page is visible. */
export function useLive<T>(queryKey: unknown[], queryFn: () => Promise<T>, seconds = 2) {
  return useQuery({ queryKey, queryFn, refetchInterval: seconds * 1000 });
}

export const useSession = () => useQuery({ queryKey: ["session"], queryFn: () => answer(api.GET("/api/v1/session")) });

export const useIsAdmin = () => useSession().data?.role === "admin";

/** Like useLive, for an answer with an entry for each flow. The longer the list is, the less often it is asked for. */
export function useLiveList<T>(queryKey: unknown[], queryFn: () => Promise<T[]>) {
  return useQuery({ queryKey, queryFn, refetchInterval: ({ state }) => Math.max(2000, 2 * (state.data?.length ?? 0)) });
}

export const useFlows = () => useLiveList(["flows"], async () => (await answer(api.GET("/api/v1/flows"))).flows);

export const useConnections = () =>
  useLive(["connections"], async () => (await answer(api.GET("/api/v1/connections"))).connections, 3);

export const useClusters = () =>
  useLive(["clusters"], async () => (await answer(api.GET("/api/v1/clusters"))).clusters);

export const describeTable = (table: string) =>
  answer(api.GET("/api/v1/tables/{table}", { params: { path: { table } } }));

export const runSql = (sql: string) => answer(api.POST("/api/v1/query", { body: { sql } }));
