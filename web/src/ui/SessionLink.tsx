import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { Link } from "wouter";
import { api, body, type Schema } from "../api/client";
import { sessionHref } from "../lib/url";

// The route takes 100 ids, and a proxy may refuse a long address.
const MOST_IDS = 100;
const MOST_CHARACTERS = 6000;

let batch: { ids: string[]; answer: Promise<Schema["SessionNames"]> } | undefined;

/** Asks for the names that one render needs together. It gives null for a session that is not there. */
async function nameOf(id: string): Promise<Schema["SessionName"] | null> {
  if (!batch || batch.ids.length === MOST_IDS || encodeURIComponent([...batch.ids, id].join()).length > MOST_CHARACTERS) {
    const ids: string[] = [];
    const answer = new Promise((resolve) => setTimeout(resolve)).then(() => {
      if (batch?.ids === ids) batch = undefined;
      return body(api.GET("/api/v1/names", { params: { query: { session: ids } } }));
    });
    batch = { ids, answer };
  }
  batch.ids.push(id);
  return (await batch.answer).items.find((session) => session.id === id) ?? null;
}

interface Props {
  id: string;
  className?: string;
  /** Stands in for the link if the session is no longer there. */
  gone?: string;
}

/** A link to a session of which only the id is known. It shows the request, or else the readable name. */
export function SessionLink({ id, className, gone }: Props): ReactNode {
  const { data, isPending } = useQuery({ queryKey: ["name", id], queryFn: () => nameOf(id), staleTime: 60_000 });
  if (data === null && gone) return <span title={id}>{gone}</span>;
  return (
    <Link className={className} href={sessionHref(data?.name ?? id)} title={data?.name ?? id} dir="auto">
      {isPending ? "…" : data?.title || data?.name || id}
    </Link>
  );
}
