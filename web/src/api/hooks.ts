import { hashKey, keepPreviousData, useInfiniteQuery, useMutation, useQuery, useQueryClient } from "@tanstack/react-query";
import type { QueryFunctionContext, UseInfiniteQueryResult, UseMutationResult, UseQueryResult } from "@tanstack/react-query";
import { useEffect, useRef } from "react";
import { api, ApiError, body } from "./client";
import type { paths } from "./schema";

type Json<T> = { get: { responses: { 200: { content: { "application/json": T } } } } };
type PathOf<T> = { [P in keyof paths]: paths[P] extends Json<T> ? P : never }[keyof paths];
type Params<P extends keyof paths> = paths[P] extends { get: { parameters: infer T } } ? T : never;
type Answer<P extends keyof paths> = paths[P] extends Json<infer T> ? T : never;
type Page<T = unknown> = { items: T[]; next_cursor: string };
type Item<P extends keyof paths> = Answer<P> extends Page<infer T> ? T : never;

/** The query parameters of a route. */
export type Query<P extends keyof paths> = Params<P> extends { query?: infer T } ? NonNullable<T> : never;

export interface Options {
  enabled?: boolean;
  /** Milliseconds between reads, while the tab is visible. */
  every?: number;
  /** Read again whenever this changes. */
  version?: string;
  /** Show the last answer while the one for new parameters is on its way. */
  keep?: boolean;
}

/** How often a view of running sessions is read again. */
export const LIVE = 3000;
/** How often a view that adds up many sessions is read again. */
export const SLOW = 15000;

// The hooks' signatures tie a path to its parameters, which the compiler cannot follow into a generic call.
const get = api.GET as (path: string, init: { params: unknown; signal: AbortSignal }) => Promise<{ data?: unknown }>;

/**
 * Reads for a query. What is gone, or no longer the caller's to see, leaves the cache. Null stands in for it, because without any data
 * each further try would hide the error behind a spinner.
 */
async function read(
  path: string,
  params: unknown,
  { client, queryKey, signal }: Pick<QueryFunctionContext, "client" | "queryKey" | "signal">,
): Promise<unknown> {
  try {
    return await body(get(path, { params, signal }));
  } catch (error) {
    if (error instanceof ApiError && [403, 404, 410].includes(error.status)) {
      client.getQueryCache().find({ queryKey })?.setState({ data: null, error });
    }
    throw error;
  }
}

const withoutNull = <Q extends { data: unknown }>(query: Q): Q => (query.data === null ? { ...query, data: undefined } : query);

/** Reads a route. */
export function useGet<P extends PathOf<unknown>>(path: P, params: Params<P>, options: Options = {}): UseQueryResult<Answer<P>> {
  const query = useQuery({
    queryKey: [path, params],
    queryFn: (context) => read(path, params, context),
    enabled: options.enabled,
    refetchInterval: options.every,
    placeholderData: options.keep ? keepPreviousData : undefined,
  });
  useRefetch(options, query.refetch);
  return withoutNull(query) as UseQueryResult<Answer<P>>;
}

interface ListOptions extends Options {
  /** The first read waits for this. */
  after?: () => Promise<unknown>;
}

export type List<T> = UseInfiniteQueryResult<T[]>;

const itemsOf = (data: { pages: Page[] } | null): unknown[] | null => data && data.pages.flatMap((page) => page.items);

/** Reads a list, a page at a time. Its data are the items so far; see More. */
export function useList<P extends PathOf<Page>>(path: P, params: Params<P>, options: ListOptions = {}): List<Item<P>> {
  const given = params as { query?: object };
  const list = useInfiniteQuery({
    queryKey: [path, params, "list"],
    queryFn: async (context) => {
      if (!context.client.getQueryData(context.queryKey)) await options.after?.();
      return read(path, { ...given, query: { ...given.query, cursor: context.pageParam } }, context) as Promise<Page>;
    },
    initialPageParam: "",
    getNextPageParam: (last) => last.next_cursor || undefined,
    select: itemsOf,
    enabled: options.enabled,
    // Each round reads every page again, so a long list waits longer.
    refetchInterval: (query) => options.every && options.every * (query.state.data?.pages.length ?? 1),
    placeholderData: options.keep ? keepPreviousData : undefined,
  });
  useRefetch(options, list.refetch);
  return withoutNull(list) as List<Item<P>>;
}

/** Gives what a list's first page says beside its items. Call it where useList is called with the same arguments. */
export function useFirstPage<P extends PathOf<Page>>(path: P, params: Params<P>): Answer<P> | undefined {
  return useQueryClient().getQueryData<{ pages: Answer<P>[] }>([path, params, "list"])?.pages[0];
}

function useRefetch({ version, enabled = true }: Options, refetch: (options: { cancelRefetch: boolean }) => unknown): void {
  const seen = useRef(version);
  useEffect(() => {
    const changed = seen.current !== undefined && seen.current !== version;
    seen.current = version;
    if (!enabled || !changed) return;
    // A slow read is left to finish. The second one makes up for that, and for stores that trail each other.
    const again = (): unknown => refetch({ cancelRefetch: false });
    again();
    const timer = setTimeout(again, 2 * LIVE);
    return () => clearTimeout(timer);
  }, [version, enabled, refetch]);
}

/** Changes something, and then reads again all that is shown. Asking for the same again while it is on its way does nothing. */
export function useChange<Out, In = void>(change: (input: In) => Promise<Out>): UseMutationResult<Out, Error, In> {
  const client = useQueryClient();
  // isPending comes a render too late for a second click.
  const underWay = useRef<unknown>(undefined);
  const mutation = useMutation({
    mutationFn: change,
    onSuccess: () => void client.invalidateQueries(),
    onSettled: () => void (underWay.current = undefined),
  });
  const mutate = (...call: Parameters<typeof mutation.mutate>): void => {
    const [input] = call;
    const key = typeof input === "function" ? input : hashKey([input instanceof FormData ? [...input] : input]);
    if (key === underWay.current) return;
    underWay.current = key;
    mutation.mutate(...call);
  };
  return { ...mutation, mutate };
}
