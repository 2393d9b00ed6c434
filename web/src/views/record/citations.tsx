import type { ReactNode } from "react";
import { Link } from "wouter";
import type { Schema } from "../../api/client";
import { useGet } from "../../api/hooks";
import { traceHref, useParam } from "../../lib/url";
import { KindIcon } from "../../ui/marks";
import { Panel } from "../../ui/Page";
import { Loaded, Notice } from "../../ui/states";
import { Payloads, SpanSummary } from "../trace/SpanPanel";
import { labelOf } from "../trace/tree";

/** Opens a cited span beside the record. */
export function Cite({ at }: { at: Schema["Citation"] }): ReactNode {
  const [cited, cite] = useParam("cite");
  const id = `${at.trace_id}.${at.span_id}`;
  return (
    <button className="cite" aria-pressed={id === cited} onClick={() => cite(id)}>
      {at.step ? `step ${at.step}` : "its span"}
    </button>
  );
}

/** It reads through the record, whose saved evidence outlasts the events. */
export function CitedSpan({ recordId }: { recordId: string }): ReactNode {
  const [cited, cite] = useParam("cite");
  const [trace_id = "", span_id = ""] = cited.split(".");
  const query = useGet(
    "/api/v1/records/{id}/traces/{trace_id}/spans/{span_id}",
    { path: { id: recordId, trace_id, span_id } },
    { enabled: cited !== "" },
  );
  if (!cited) return null;
  return (
    <Panel
      key={cited}
      wide
      title={query.data ? labelOf(query.data) : "Span"}
      icon={query.data && <KindIcon kind={query.data.kind} />}
      onClose={() => cite("")}
    >
      <Loaded query={query}>
        {(span) => (
          <>
            <SpanSummary span={span} />
            {span.source === "outline" ? (
              <Notice>Its events are gone, and the record saved only this outline.</Notice>
            ) : (
              <>
                <Link href={traceHref(span.trace_id, span.span_id)}>Open it in its trace</Link>
                <Payloads detail={span} />
              </>
            )}
          </>
        )}
      </Loaded>
    </Panel>
  );
}
