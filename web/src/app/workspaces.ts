import { SLOW, useGet, useList } from "../api/hooks";
import { currentWorkspace } from "../lib/url";
import { useAuth } from "./auth";

/** Those that the caller can switch to. */
export function useWorkspaces(): string[] {
  const { caller, workspaces } = useAuth();
  const withData = useList("/api/v1/workspaces", { query: { limit: 1000 } }, { every: SLOW }).data ?? [];
  const names = new Set([
    currentWorkspace(),
    ...workspaces.map((grant) => grant.workspace),
    ...withData.map((workspace) => workspace.name),
  ]);
  if (caller.any_workspace) names.add("default");
  names.delete("*");
  return [...names].sort();
}

/** Whether this workspace has the runs of `up --demo`. A team may have one of its own under that name. */
export function useIsDemo(): boolean {
  const enabled = useAuth().caller.workspace === "demo";
  return !!useGet("/api/v1/filters", {}, { enabled }).data?.services.includes("demo-shop");
}
