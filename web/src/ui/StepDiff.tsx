import type { ReactNode } from "react";
import { Link } from "wouter";
import type { Schema } from "../api/client";
import { traceHref } from "../lib/url";
import { Badge } from "./marks";
import { Notice } from "./states";
import "./step-diff.css";

/** The steps of two runs, side by side. */
export function StepDiff({ of: { before, after, rows, note } }: { of: Schema["StepDiff"] }): ReactNode {
  return (
    <>
      {note && <Notice>{note}</Notice>}
      <table className="step-diff" aria-label="Steps side by side">
        <thead>
          <tr>
            <th>{before}</th>
            <th>{after}</th>
          </tr>
        </thead>
        <tbody>
          {rows.map((pair, i) => (
            <tr key={i} className={pair.same ? "" : "differs"}>
              {[pair.before, pair.after].map((step, side) => (
                <td key={side}>
                  {step && (
                    <Link href={traceHref(step.trace_id, step.span_id)}>
                      {pair.first && (side === 1 || !pair.after) && <Badge tone="warn">first call that differs</Badge>}{" "}
                      {!pair.same && <span className="unseen">Differs: </span>}
                      <span className="muted">{step.agent}</span> {step.text} {step.failed && <Badge tone="bad">failed</Badge>}
                    </Link>
                  )}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </>
  );
}
