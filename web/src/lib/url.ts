// Every state of the dashboard is in its URL, the workspace included.
import { navigate, usePathname, useSearch } from "wouter/use-browser-location";

export { navigate };

/** Leaves out what is empty, and repeats the name for each item of a list. */
export function queryString(params: Record<string, unknown>): string {
  const query = new URLSearchParams();
  for (const [name, value] of Object.entries(params)) {
    for (const item of [value].flat()) if (item || item === 0) query.append(name, String(item));
  }
  return query.toString();
}

export function currentWorkspace(): string {
  return new URLSearchParams(location.search).get("workspace") ?? "";
}

/** The address of a page in the current workspace. */
export function href(path: string, params: Record<string, unknown> = {}): string {
  const query = queryString({ workspace: currentWorkspace(), ...params });
  return query ? `${path}?${query}` : path;
}

/** The filters that mean the same on every page that has them, and in the API. */
export const timeFilters = ["range", "from", "to"] as const;
export const provenance = ["runtime", "service", "user", "environment", "build", "attribute"] as const;

/** The address of a page with this page's filters. The params overrule them. */
export function filteredHref(path: string, params: Record<string, unknown> = {}): string {
  const now = new URLSearchParams(location.search);
  const kept = [...timeFilters, "agent", ...provenance].map((name) => [name, now.getAll(name)]);
  return href(path, { ...Object.fromEntries(kept), ...params });
}

/** The sessions behind a figure of this page, closed ones too. */
export const sessionsHref = (params: Record<string, unknown> = {}): string => filteredHref("/sessions", { state: "all", ...params });

/** An agent is a name within a service, so its namesakes' sessions are left out. */
export const sessionsOf = (kind: "agent" | "tool", { name, service }: { name: string; service?: string }): string =>
  sessionsHref(kind === "agent" ? { agent: name, agent_service: service } : { tool: name });

/** The comparison of a build with the one before it, whenever they ran. */
export const releaseHref = ({ service, previous, build }: { service: string; previous: string; build: string }): string =>
  filteredHref("/compare", { range: "", from: "", to: "", build: "", by: "build", before: previous, after: build, service });

export const sessionHref = (idOrName: string, params?: Record<string, unknown>): string =>
  href(`/sessions/${encodeURIComponent(idOrName)}`, params);
export const traceHref = (trace: string, span?: string): string => href(`/traces/${encodeURIComponent(trace)}`, { span });
export const suiteHref = (name: string, params?: Record<string, unknown>): string => href(`/suites/${encodeURIComponent(name)}`, params);
export const recordHref = (id: string): string => href(`/records/${encodeURIComponent(id)}`);
export const checkHref = (id: string): string => href(`/checks/${encodeURIComponent(id)}`);
/** No check can have this id. */
export const NEW_CHECK = "_new";
export const newCheckHref = (from?: { template: string } | { trace: string; span: string }): string => href(`/checks/${NEW_CHECK}`, from);
/** The id may be a finding's fingerprint. The service then says whose problem is meant. */
export const problemHref = (id: string, service?: string): string =>
  href(`/problems/${encodeURIComponent(id)}`, service ? { service } : {});

/** The id in a path such as /sessions/{id}. The router's own parameters are only half decoded. */
export function usePathId(): string {
  const segment = usePathname().split("/")[2] ?? "";
  try {
    return decodeURIComponent(segment);
  } catch {
    return segment; // typed by hand, with a bare percent sign
  }
}

export function useParams(): URLSearchParams {
  return new URLSearchParams(useSearch());
}

/** Changes some of the page's parameters; an empty value removes one. With replace, Back passes over the change. */
export function setParams(changes: Record<string, unknown>, { replace = false } = {}): void {
  const now = new URLSearchParams(location.search);
  const kept = Object.fromEntries([...now.keys()].map((name) => [name, now.getAll(name)]));
  navigate(href(location.pathname, { ...kept, ...changes }), { replace });
}

/** One parameter as state. Its fallback stays out of the URL. */
export function useParam(name: string, { fallback = "", replace = false } = {}): [string, (value: string) => void] {
  return [useParams().get(name) || fallback, (value) => setParams({ [name]: value === fallback ? "" : value }, { replace })];
}

/** A parameter that is on or off. */
export function useFlag(name: string): [boolean, (on: boolean) => void] {
  const [value, set] = useParam(name);
  return [value === "1", (on) => set(on ? "1" : "")];
}

/** A parameter that is one of some values, the first by default. */
export function useChoice<T extends string>(name: string, choices: readonly [T, ...T[]]): [T, (value: T) => void] {
  const [value, set] = useParam(name, { fallback: choices[0], replace: true });
  return [choices.find((choice) => choice === value) ?? choices[0], set];
}
