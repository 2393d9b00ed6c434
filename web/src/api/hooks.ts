import { keepPreviousData, useInfiniteQuery, useMutation, useQuery, useQueryClient } from "@tanstack/react-query";
import type { UseInfiniteQueryResult, UseMutationResult, UseQueryResult } from "@tanstack/react-query";
import { useEffect, useRef } from "react";
import { api, body } from "./client";
import type { paths } from "./schema";

type Json<T> = { get: { responses: { 200: { content: { "application/json": T } } } } };
type PathOf<T> = { [P in keyof paths]: paths[P] extends Json<T> ? P : never }[keyof paths];
type Params<P extends keyof paths> = paths[P] extends { get: { parameters: infer T } } ? T : never;
type Answer<P extends keyof paths> = paths[P] extends Json<infer T> ? T : never;
type Page<T = unknown> = { items: T[]; next_cursor: string };
type Item<P extends keyof paths> = Answer<P> extends Page<infer T> ? T : never;

/** The query parameters of a route. */
export type Query<P extends keyof paths> = Params<P> extends { query?: infer T } ? NonNullable<T> : never;

interface Options {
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

/** Reads a route. */
export function useGet<P extends PathOf<unknown>>(path: P, params: Params<P>, options: Options = {}): UseQueryResult<Answer<P>> {
  const query = useQuery({
    queryKey: [path, params],
    queryFn: ({ signal }) => body(get(path, { params, signal })),
    enabled: options.enabled,
    refetchInterval: options.every,
    placeholderData: options.keep ? keepPreviousData : undefined,
  });
  useRefetch(options, query.refetch);
  return query as UseQueryResult<Answer<P>>;
}

export type List<T> = UseInfiniteQueryResult<T[]>;

const itemsOf = (data: { pages: Page[] }): unknown[] => data.pages.flatMap((page) => page.items);

/** Reads a list, a page at a time. Its data are the items so far; see More. */
export function useList<P extends PathOf<Page>>(path: P, params: Params<P>, options: Options = {}): List<Item<P>> {
  const given = params as { query?: object };
  const list = useInfiniteQuery({
    queryKey: [path, params, "list"],
    queryFn: ({ pageParam: cursor, signal }) =>
      body(get(path, { params: { ...given, query: { ...given.query, cursor } }, signal })) as Promise<Page>,
    initialPageParam: "",
    getNextPageParam: (last) => last.next_cursor || undefined,
    select: itemsOf,
    enabled: options.enabled,
    // Each round reads every page again, so a long list waits longer.
    refetchInterval: (query) => options.every && options.every * (query.state.data?.pages.length ?? 1),
    placeholderData: options.keep ? keepPreviousData : undefined,
  });
  useRefetch(options, list.refetch);
  return list as List<Item<P>>;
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
    const read = (): unknown => refetch({ cancelRefetch: false });
    read();
    const timer = setTimeout(read, 2 * LIVE);
    return () => clearTimeout(timer);
  }, [version, enabled, refetch]);
}

/** Changes something, and then reads again all that is shown. */
export function useChange<Out, In = void>(change: (input: In) => Promise<Out>): UseMutationResult<Out, Error, In> {
  const client = useQueryClient();
  return useMutation({ mutationFn: change, onSuccess: () => void client.invalidateQueries() });
}
