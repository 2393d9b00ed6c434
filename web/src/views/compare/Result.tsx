import type { ReactNode } from "react";
import { Link } from "wouter";
import type { Schema } from "../../api/client";
import { cost, count, duration, plural, sentence } from "../../lib/format";
import { problemHref, recordHref } from "../../lib/url";
import { Badge, Severity, Stats } from "../../ui/marks";
import { Card } from "../../ui/Page";
import { Notice } from "../../ui/states";
import { Table } from "../../ui/Table";
import { valueText } from "../scores/values";

const tones = { improved: "good", regressed: "bad", inconclusive: "warn", unchanged: undefined } as const;
const fates = { new: "bad", fixed: "good", remaining: "warn", unchecked: undefined } as const;

const rounded = (n: number): string => count(Number(n.toFixed(n < 100 ? 1 : 0)));

function measured(name: string, measure: Schema["Measure"] | undefined, format = rounded): ReactNode[] {
  const change = measure?.change_percent;
  return [
    name,
    measure?.runs_before ? format(measure.before) : "–",
    measure?.runs_after ? format(measure.after) : "–",
    measure?.not_comparable ? (
      <span className="muted" title={sentence(measure.not_comparable)}>
        not comparable
      </span>
    ) : change ? (
      `${change > 0 ? "+" : ""}${change}%`
    ) : (
      ""
    ),
  ];
}

const failed = ({ calls, failures }: Schema["ToolCalls"]): string => (calls ? `${count(failures)} of ${count(calls)}` : "no call");

const meanOf = (mean: number, runs: number): string => (runs ? `${valueText(mean)} in ${plural(runs, "run")}` : "–");

function shiftOf({ shift, not_comparable }: Schema["ComparedScore"]): ReactNode {
  if (not_comparable) {
    return (
      <span className="muted" title={sentence(not_comparable)}>
        not comparable
      </span>
    );
  }
  return shift && <Badge title="By more than chance would give">{shift}</Badge>;
}

export function Result({ of: c }: { of: Schema["Comparison"] }): ReactNode {
  const sides = [c.before, c.after];
  const rows = [
    ["Completed", ...sides.map((side) => `${count(side.completed)} of ${count(side.runs)}`)],
    ["Failed", ...sides.map((side) => count(side.failed))],
    ...(c.before.real + c.after.real > 0 ? [["Real outcomes", ...sides.map((side) => count(side.real))]] : []),
    measured("Input tokens", c.input_tokens),
    measured("Output tokens", c.output_tokens),
    measured("Model calls", c.model_calls),
    measured("Cost", c.cost_usd, cost),
    measured("Working time", c.duration_ms, duration),
    [
      "Latest record",
      ...sides.map((side, i) => (
        <Link key={i} href={recordHref(side.record_id)}>
          Open
        </Link>
      )),
    ],
  ];
  const findings = (["new", "fixed", "remaining", "unchecked"] as const).flatMap((fate) =>
    c[fate].map((finding) => ({ ...finding, fate })),
  );
  return (
    <>
      <Notice tone={tones[c.verdict]}>
        <h2>{sentence(c.verdict)}</h2>
        {c.reasons.map((reason, i) => (
          <p key={i}>{reason}</p>
        ))}
      </Notice>
      {c.caveats.length > 0 && (
        <Notice>
          {c.caveats.map((caveat, i) => (
            <p key={i}>{caveat}</p>
          ))}
        </Notice>
      )}
      <div className="columns">
        <Card title="Measured, per run" flush>
          <Table
            label="Measures"
            rows={rows}
            columns={["Measure", "Before", "After", "Change"].map((name, i) => ({
              name,
              kind: i > 0 ? "number" : undefined,
              cell: (row: ReactNode[]) => row[i],
            }))}
          />
        </Card>
        {c.scores.length > 0 && (
          <Card title="Mean scores" flush>
            <Table
              label="Scores"
              rows={c.scores}
              columns={[
                { name: "Score", kind: "grow", width: "100%", cell: (s) => (s.text ? `${s.name}=${s.text}` : s.name) },
                { name: "Before", kind: "number", cell: (s) => meanOf(s.before, s.runs_before) },
                { name: "After", kind: "number", cell: (s) => meanOf(s.after, s.runs_after) },
                { name: "Change", cell: shiftOf },
              ]}
            />
          </Card>
        )}
        {c.tools.length > 0 && (
          <Card title="Failed calls, by tool" flush>
            <Table
              label="Failed calls"
              rows={c.tools}
              columns={[
                { name: "Tool", kind: "grow", width: "60%", cell: (t) => t.tool },
                { name: "Service", kind: "grow", width: "40%", wide: true, cell: (t) => t.service },
                { name: "Before", kind: "number", cell: (t) => failed(t.before) },
                { name: "After", kind: "number", cell: (t) => failed(t.after) },
              ]}
            />
          </Card>
        )}
        {c.saving && (
          <Card title="Input tokens saved by the trims">
            <Stats of={{ "Estimated, per run": count(c.saving.estimated), "Measured, per run": count(c.saving.measured) }} />
            <Stats
              of={{ "Estimated, per call": count(c.saving.estimated_per_call), "Measured, per call": count(c.saving.measured_per_call) }}
            />
            <p className="muted">The measured saving includes the effect of any other change.</p>
          </Card>
        )}
      </div>
      {findings.length > 0 && (
        <Card title="Findings" flush>
          <Table
            label="Findings"
            rows={findings}
            rowKey={(f) => `${f.fingerprint} ${f.service}`}
            columns={[
              {
                name: "Now",
                cell: (f) => (
                  <Badge tone={fates[f.fate]} title={f.unchecked && sentence(f.unchecked)}>
                    {f.fate}
                  </Badge>
                ),
              },
              {
                name: "Finding",
                kind: "grow",
                width: "100%",
                cell: (f) => (
                  <Link className="row-link" href={problemHref(f.fingerprint, f.service)} title={f.title}>
                    {f.title}
                  </Link>
                ),
              },
              { name: "Service", wide: true, cell: (f) => f.service },
              { name: "Severity", wide: true, cell: (f) => <Severity of={f.severity} /> },
              { name: "Runs before", kind: "number", cell: (f) => (f.unchecked && !f.runs_before ? "–" : count(f.runs_before)) },
              { name: "Runs after", kind: "number", cell: (f) => (f.unchecked && !f.runs_after ? "–" : count(f.runs_after)) },
            ]}
          />
        </Card>
      )}
    </>
  );
}
