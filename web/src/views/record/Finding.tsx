import type { ReactNode } from "react";
import type { Schema } from "../../api/client";
import { count, plural, sentence } from "../../lib/format";
import { stake } from "../../ui/analysis";
import { Badge, Facts, Severity } from "../../ui/marks";
import { Code } from "../../ui/text";
import { Cite } from "./citations";

export function Finding({ finding, children }: { finding: Schema["Finding"]; children?: ReactNode }): ReactNode {
  const { trim } = finding;
  return (
    <article className="card finding" aria-label={finding.title}>
      <header>
        <Severity of={finding.severity} />
        <h2 className="wrap">{finding.title}</h2>
        {finding.source === "model" && <Badge>from a model</Badge>}
        {finding.heuristic && <Badge title="The rule goes by English wording, and may have misread the run">heuristic</Badge>}
        <span className="push muted small wrap">
          {[sentence(finding.area), finding.agent, finding.occurrences > 1 && `${finding.occurrences} times`].filter(Boolean).join(" · ")}
        </span>
      </header>
      <div className="card-body stack">
        <Facts
          of={{
            What: finding.what,
            Consequences: finding.consequences?.map(({ id, what, evidence: [first] }) => (
              <div key={id} className="evidence">
                {what} {first && <Cite at={first} />}
              </div>
            )),
            "At stake": finding.stake && stake(finding.stake),
            Why: finding.why,
            Fix: finding.fix,
            Remove: trim && (
              <Code
                label={`From ${trim.section}: about ${count(trim.tokens_per_call)} of ${count(trim.prompt_tokens)} tokens, on each of ${plural(trim.calls, "call")}`}
                text={trim.remove}
              />
            ),
            Evidence: finding.evidence.map((citation, i) => (
              <div key={i} className="evidence">
                <Cite at={citation} /> <span className="muted">{citation.note}</span>
              </div>
            )),
          }}
        />
        <div className="row wrap">{children}</div>
      </div>
    </article>
  );
}
