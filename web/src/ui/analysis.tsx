import { Stethoscope } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "wouter";
import { api, body, type Schema } from "../api/client";
import { useChange } from "../api/hooks";
import { useCan } from "../app/auth";
import { cost, duration, plural, sentence } from "../lib/format";
import { navigate, newCheckHref, recordHref } from "../lib/url";
import { Dialog } from "./Dialog";
import { Badge, Severity } from "./marks";
import { Notice } from "./states";

const areas: Schema["Finding"]["area"][] = [
  "missing_tools",
  "hallucination",
  "unused_tools",
  "error_recovery",
  "context_loss",
  "prompt_redundancy",
  "delegation",
  "unsupported_promises",
  "efficiency",
  "instructions",
  "checks",
];
export const areaOptions = areas.map((area) => [area, sentence(area)] as const);

/** What a fault cost: money, or else tokens, and time. */
export function stake({ cost_usd, tokens, duration_ms }: Schema["Stake"]): string | undefined {
  const spent = cost_usd === undefined ? tokens && plural(tokens, "token") : cost(cost_usd);
  return [spent, duration_ms && duration(duration_ms)].filter(Boolean).join(", ") || undefined;
}

/** Analyses a session or a trace now, and opens the record. */
export function AnalyseButton({ of }: { of: Schema["AnalysisRequest"] }): ReactNode {
  const analyse = useChange(() => body(api.POST("/api/v1/records", { body: of })));
  if (!useCan("write")) return null;
  return (
    <>
      <button
        className="button primary"
        disabled={analyse.isPending}
        onClick={() => analyse.mutate(undefined, { onSuccess: (record) => navigate(recordHref(record.id)) })}
      >
        <Stethoscope />
        {analyse.isPending ? "Analysing…" : "Analyse"}
      </button>
      {analyse.error && (
        <Dialog title="The analysis failed" onClose={analyse.reset}>
          <Notice tone="bad">{analyse.error.message}</Notice>
        </Dialog>
      )}
    </>
  );
}

/** Leads to a new check that matches a call. */
export function WriteCheck({ trace, span }: { trace: string; span: string }): ReactNode {
  return (
    <Link className="small" href={newCheckHref({ trace, span })}>
      Write a check from this call
    </Link>
  );
}

/** What a session's latest record found. "None" is said only where enough was checked for a score. */
export function FindingCounts({ of: { record_id, findings, score, state, check_errors } }: { of: Schema["Analysis"] }): ReactNode {
  const canRead = useCan("read");
  if (!record_id || !findings) return <span className="muted">not analysed</span>;
  const found = (["high", "medium", "low"] as const).filter((severity) => findings[severity] > 0);
  const marks = (
    <>
      {found.map((severity) => (
        <Severity key={severity} of={severity} count={findings[severity]} />
      ))}
      {found.length === 0 && score !== undefined && !check_errors && <Badge tone="good">no findings</Badge>}
      {!!check_errors && (
        <Badge tone="warn" title="A check could not be decided, so the session is not known to be clean">
          {plural(check_errors, "check error")}
        </Badge>
      )}
      {found.length === 0 && score === undefined && (
        <Badge title="No findings, but fewer than half of the areas could be checked">mostly not checked</Badge>
      )}
      {state === "outdated" && <Badge title="The session has grown since its latest record">outdated</Badge>}
    </>
  );
  return canRead ? (
    <Link className="finding-counts" href={recordHref(record_id)} title="Open the record">
      {marks}
    </Link>
  ) : (
    <span className="finding-counts">{marks}</span>
  );
}
