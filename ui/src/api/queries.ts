/** What several screens read from the server. Each is fetched once, shared, and kept fresh. */
import useSWR from "swr";
import { useProfile } from "../lib/preferences";
import { api, dataOf } from "./client";

export const useStatusQuery = () => useSWR("status", () => dataOf(api.GET("/api/status")));
export const useStatus = () => useStatusQuery().data;

/** False until the server has said so, so that a member never glimpses what it would refuse. */
export const useIsOperator = () => useStatus()?.operator ?? false;

export const useProviders = (refreshInterval = 20_000) =>
  useSWR("providers", () => dataOf(api.GET("/api/providers")), { refreshInterval, dedupingInterval: 500 });

export const useKnowledge = (refreshInterval = 0) =>
  useSWR(["knowledge", useProfile()], () => dataOf(api.GET("/api/collections")), {
    refreshInterval,
    dedupingInterval: 500,
  });

export const useProfiles = () =>
  useSWR("profiles", () => dataOf(api.GET("/api/profiles")), { dedupingInterval: 0 });
