import { TextSearch } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "wouter";
import type { Schema } from "../../api/client";
import { useList } from "../../api/hooks";
import { href, provenance, sessionHref, useParam } from "../../lib/url";
import { SearchBox } from "../../ui/controls";
import { Filters, useFilters } from "../../ui/filters";
import { Badge, Time } from "../../ui/marks";
import { Page } from "../../ui/Page";
import { Marked, Sought, soughtOf } from "../../ui/sought";
import { Empty, Loaded, Loading, More } from "../../ui/states";
import "./search.css";

const nothing = <Empty title="Nothing matches">Runs whose content was not captured cannot be found by it.</Empty>;

export default function Search(): ReactNode {
  const [text, setText] = useParam("q", { replace: true });
  const q = text.trim();
  const hits = useList("/api/v1/search", { query: { ...useFilters(provenance), q } }, { enabled: q !== "", keep: true });
  return (
    <Page
      title="Search"
      layout="flush"
      toolbar={
        <>
          <span className="search-wide">
            <SearchBox label="Search all runs" value={text} onChange={setText} autoFocus />
          </span>
          <Filters names={provenance} />
          {hits.isPlaceholderData && hits.isFetching && <span className="spinner" role="status" aria-label="Loading" />}
        </>
      }
    >
      {q === "" ? (
        <Empty icon={TextSearch} title="Search what was said and done">
          Prompts, replies, tool input and output, and errors, in any script. Every word must match, in any form; put a phrase or an exact
          word in quotes.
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

/** What is said in a session opens in its conversation, and anything else in its trace or among the logs. */
function hitHref({ session_name, trace_id, span_id, field, matches: mark }: Schema["Hit"]): string {
  if (session_name && span_id && field !== "log") return sessionHref(session_name, { trace: trace_id, span: span_id, mark });
  if (session_name && !span_id) return sessionHref(session_name, { tab: "logs", mark });
  const part = span_id ? { span: span_id, part: field === "log" && "logs" } : { tab: "logs" };
  return href(`/traces/${trace_id}`, { ...part, mark });
}

function Hit({ hit }: { hit: Schema["Hit"] }): ReactNode {
  // A model call's span is named after the library that made it, which tells a reader nothing.
  const step = hit.agent && ["prompt", "reply", "reasoning"].includes(hit.field) ? "" : hit.name;
  return (
    <li>
      <div className="row">
        <Badge tone={hit.field === "error" ? "bad" : undefined}>{hit.field}</Badge>
        <Link className="row-link clip" href={hitHref(hit)}>
          {[...new Set([hit.agent, step])].filter(Boolean).join(" · ") || "Log record"}
        </Link>
        <span className="row push muted small number">
          {hit.session_name && (
            <Link className="clip muted" href={sessionHref(hit.session_name)}>
              {hit.session_name}
            </Link>
          )}
          <Time at={hit.time} />
        </span>
      </div>
      <p className="wrap" dir="auto">
        <Sought value={soughtOf(hit.matches)}>
          <Marked text={hit.snippet} />
        </Sought>
      </p>
    </li>
  );
}
