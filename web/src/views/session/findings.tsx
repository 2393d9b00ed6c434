import type { ReactNode } from "react";
import { Link } from "wouter";
import type { Schema } from "../../api/client";
import { useGet } from "../../api/hooks";
import { useCan } from "../../app/auth";
import { recordHref, sessionHref } from "../../lib/url";
import { FindingCounts } from "../../ui/analysis";
import { Badge, Facts, Severity } from "../../ui/marks";
import { Fold } from "../../ui/text";

type Entry = Schema["Entry"];
type Session = Schema["SessionDetail"];

/** The session's latest record, if it has one that the viewer may read. */
export function useRecord({ analysis }: Session): Schema["Record"] | undefined {
  const id = analysis.record_id ?? "";
  return useGet("/api/v1/records/{id}", { path: { id } }, { enabled: useCan("read") && id !== "" }).data;
}

/** Of the entries that one span gives, the one for its own step. A model call's also gives what was new in its prompt. */
export function ownEntry(ofSpan: Entry[]): Entry | undefined {
  const isStep = (entry: Entry): boolean => !entry.earlier && !entry.inferred && !["user", "system", "run"].includes(entry.kind);
  return ofSpan.find(isStep) ?? ofSpan[0];
}

/** Gives each finding to the entry of the step that went wrong. */
export function findingsByEntry(entries: Entry[], record?: Schema["Record"]): Map<Entry, Schema["Finding"][]> {
  const placed = new Map<Entry, Schema["Finding"][]>();
  for (const finding of record?.findings ?? []) {
    const [at] = finding.evidence;
    const ofSpan = entries.filter((entry) => entry.span_id === at?.span_id && entry.trace_id === at.trace_id);
    // A call with no span of its own is cited by that of the model call that asked for it.
    const name = record?.reconstruction.steps.find((step) => step.step === at?.step)?.name;
    const entry = ofSpan.find((one) => one.tool && one.tool === name && !one.earlier) ?? ownEntry(ofSpan);
    if (entry) placed.set(entry, [...(placed.get(entry) ?? []), finding]);
  }
  return placed;
}

export function StepFinding({ finding, record }: { finding: Schema["Finding"]; record: string }): ReactNode {
  return (
    <div className={`step-finding ${finding.severity}`} role="note" aria-label={finding.title}>
      <div className="row wrap">
        <Severity of={finding.severity} />
        <b className="wrap">{finding.title}</b>
        {finding.source === "model" && <Badge>from a model</Badge>}
        {finding.heuristic && <Badge title="The rule goes by English wording, and may have misread the run">heuristic</Badge>}
      </div>
      <p className="wrap">{finding.what}</p>
      <Fold name={finding.id} summary={<span className="muted">Why, and the fix</span>}>
        <Facts of={{ Why: finding.why, Fix: finding.fix }} />
        <Link className="small" href={recordHref(record)}>
          Open the record
        </Link>
      </Fold>
    </div>
  );
}

const LISTED = 8;

/** The findings, each of which leads to its step. */
export function FindingList({ session }: { session: Session }): ReactNode {
  const record = useRecord(session);
  return (
    <section className="card" aria-label="Findings">
      <header>
        <h2>Findings</h2>
        <span className="push">
          <FindingCounts of={session.analysis} />
        </span>
      </header>
      {record && record.findings.length > 0 && (
        <div className="card-body stack tight">
          {record.findings.slice(0, LISTED).map(({ id, severity, title, evidence: [at] }) => (
            <Link
              key={id}
              className="wrap"
              href={
                at && session.events_expired !== "all"
                  ? sessionHref(session.name, { trace: at.trace_id, span: at.span_id })
                  : recordHref(record.id)
              }
            >
              <Severity of={severity} /> {title}
            </Link>
          ))}
          {record.findings.length > LISTED && <Link href={recordHref(record.id)}>All {record.findings.length} in the record</Link>}
        </div>
      )}
    </section>
  );
}
