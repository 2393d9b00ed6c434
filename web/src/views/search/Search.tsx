import { TextSearch } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "wouter";
import type { Schema } from "../../api/client";
import { useList } from "../../api/hooks";
import { sessionHref, traceHref, useParam } from "../../lib/url";
import { SearchBox } from "../../ui/controls";
import { Filters, useFilters } from "../../ui/filters";
import { Badge, Time } from "../../ui/marks";
import { Page } from "../../ui/Page";
import { Empty, Loaded, Loading, More } from "../../ui/states";
import "./search.css";

const nothing = <Empty title="Nothing matches">Runs whose content was not captured cannot be found by it.</Empty>;

export default function Search(): ReactNode {
  const [text, setText] = useParam("q", { replace: true });
  const q = text.trim();
  const hits = useList("/api/v1/search", { query: { ...useFilters([]), q } }, { enabled: q !== "", keep: true });
  return (
    <Page
      title="Search"
      layout="flush"
      toolbar={
        <>
          <span className="search-wide">
            <SearchBox label="Search all runs" value={text} onChange={setText} autoFocus />
          </span>
          <Filters names={[]} />
          {hits.isPlaceholderData && hits.isFetching && <span className="spinner" role="status" aria-label="Loading" />}
        </>
      }
    >
      {q === "" ? (
        <Empty icon={TextSearch} title="Search what was said and done">
          Prompts, replies, tool input and output, and errors, in any script. Every word must match; put a phrase in quotes.
        </Empty>
      ) : (
        <>
          <Loaded query={hits} empty={hits.hasNextPage ? <Loading /> : nothing}>
            {(items) => (
              <ul className="hits" aria-label="Matches">
                {items.map((hit, i) => (
                  <Hit key={i} hit={hit} />
                ))}
              </ul>
            )}
          </Loaded>
          <More list={hits} />
        </>
      )}
    </Page>
  );
}

function Hit({ hit }: { hit: Schema["Hit"] }): ReactNode {
  const pieces = hit.match ? hit.snippet.split(hit.match) : [hit.snippet];
  return (
    <li>
      <div className="row">
        <Badge tone={hit.field === "error" ? "bad" : undefined}>{hit.field}</Badge>
        <Link
          className="row-link clip"
          href={
            hit.span_id
              ? traceHref(hit.trace_id, hit.span_id)
              : hit.session_id
                ? sessionHref(hit.session_id, { tab: "logs" })
                : traceHref(hit.trace_id)
          }
        >
          {[...new Set([hit.agent, hit.name])].filter(Boolean).join(" · ") || "Log record"}
        </Link>
        <span className="row push muted small number">
          {hit.session_id && (
            <Link className="clip muted wide-only" href={sessionHref(hit.session_id)}>
              {hit.session_id}
            </Link>
          )}
          <Time at={hit.time} />
        </span>
      </div>
      <p className="wrap" dir="auto">
        {pieces.flatMap((piece, i) => (i === 0 ? piece : [<mark key={i}>{hit.match}</mark>, piece]))}
      </p>
    </li>
  );
}
