import { CircleAlert, SearchX, type LucideIcon } from "lucide-react";
import { useEffect, useRef, type ReactNode } from "react";
import { ApiError } from "../api/client";
import type { List } from "../api/hooks";

export function Loading(): ReactNode {
  return (
    <div className="state" role="status" aria-label="Loading">
      <span className="spinner" />
    </div>
  );
}

export function Empty({ title, icon: Icon = SearchX, children }: { title: string; icon?: LucideIcon; children?: ReactNode }): ReactNode {
  return (
    <div className="state">
      <Icon />
      <strong>{title}</strong>
      {children && <div>{children}</div>}
    </div>
  );
}

export function Failure({ error, retry }: { error: Error; retry: () => unknown }): ReactNode {
  const missing = error instanceof ApiError && error.status === 404;
  return (
    <div className="state" role="alert">
      {missing ? <SearchX /> : <CircleAlert className="bad" />}
      <strong>{missing ? "Not found" : "This could not be loaded"}</strong>
      <div>{error.message}</div>
      <button className="button" onClick={() => retry()}>
        Try again
      </button>
    </div>
  );
}

export function Notice({ tone, children }: { tone?: "good" | "warn" | "bad"; children: ReactNode }): ReactNode {
  return (
    <div className={`notice ${tone ?? ""}`} role={tone === "bad" ? "alert" : undefined}>
      {children}
    </div>
  );
}

interface LoadedProps<T> {
  query: { data: T | undefined; error: Error | null; refetch: () => unknown };
  /** Stands in for a list without items. */
  empty?: ReactNode;
  children: (data: T) => ReactNode;
}

/** Shows a query's data, or why there are none. Data that could not be refreshed stay, with a warning. */
export function Loaded<T>({ query: { data, error, refetch }, empty, children }: LoadedProps<T>): ReactNode {
  if (data === undefined) return error ? <Failure error={error} retry={refetch} /> : <Loading />;
  return (
    <>
      {empty !== undefined && Array.isArray(data) && data.length === 0 ? empty : children(data)}
      {error && (
        <div className="notice warn stale" role="status">
          This may be out of date. {error.message}
        </div>
      )}
    </>
  );
}

/** Ends a list, and fetches its next page on coming into view. */
export function More({ list: { hasNextPage, isFetching, isError, fetchNextPage } }: { list: List<unknown> }): ReactNode {
  const end = useRef<HTMLDivElement>(null);
  useEffect(() => {
    if (!end.current || isFetching || isError) return;
    const observer = new IntersectionObserver((entries) => entries.some((entry) => entry.isIntersecting) && void fetchNextPage());
    observer.observe(end.current);
    return () => observer.disconnect();
  }, [hasNextPage, isFetching, isError, fetchNextPage]);
  return (
    hasNextPage && (
      <div className="more" ref={end}>
        <button className="button" onClick={() => void fetchNextPage()}>
          Show more
        </button>
      </div>
    )
  );
}
