import { useState, type ReactNode } from "react";
import { count, plural, sentence } from "../../lib/format";
import { Badge, Facts, type Tone } from "../../ui/marks";
import { Card } from "../../ui/Page";
import { Table } from "../../ui/Table";
import { Plain } from "../../ui/text";
import { Cite } from "./citations";
import type { RecordProps } from "./Record";

const tones: Record<string, Tone> = {
  model_error: "bad",
  tool_error: "bad",
  crash: "bad",
  retry: "warn",
  denied: "warn",
  recovery: "good",
  answer: "accent",
};
const PAGE = 300;

export function Reconstruction({ record: { reconstruction } }: RecordProps): ReactNode {
  const { goal, requests, outcome, delegation, tools, steps, decisions } = reconstruction;
  const [shown, setShown] = useState(PAGE);
  const choices = new Map(decisions.map((decision) => [decision.step, decision.choice]));
  const named = (called: boolean): string =>
    [...new Set(tools.filter((use) => use.calls > 0 === called).map((use) => use.tool))].join(", ");
  return (
    <>
      <Card title="What happened">
        <Facts
          of={[
            [requests > 1 ? `First of ${requests} requests` : "Goal", goal && <Plain text={goal} />],
            ["Outcome", `${sentence(outcome.status)}: ${outcome.reason}`],
            ["Answer", outcome.answer && <Plain text={outcome.answer} />],
            [
              "Delegation",
              [
                sentence(delegation.pattern),
                delegation.handoffs.map(({ from, to, count: n }) => `${from} → ${to}${n > 1 ? ` (${n})` : ""}`).join(", "),
              ]
                .filter(Boolean)
                .join(": "),
            ],
            ["Tools called", named(true)],
            ["Only on offer", named(false)],
          ]}
        />
      </Card>
      <Card title="Steps" flush aside={plural(steps.length, "step")}>
        <Table
          label="Steps"
          rows={steps.slice(0, shown)}
          columns={[
            { name: "Step", cell: (step) => <Cite at={step} /> },
            { name: "Agent", kind: "grow", width: "25%", wide: true, cell: (step) => step.agent },
            { name: "Part", cell: (step) => <Badge tone={tones[step.label]}>{step.label.replace("_", " ")}</Badge> },
            {
              name: "What",
              kind: "prose",
              width: "75%",
              cell: (step) => (
                <>
                  {step.name} <span className="muted">{choices.get(step.step) ?? step.note}</span>
                </>
              ),
            },
          ]}
        />
        {steps.length > shown && (
          <div className="more">
            <button className="button" onClick={() => setShown(shown + PAGE)}>
              Show more of {count(steps.length - shown)}
            </button>
          </div>
        )}
      </Card>
    </>
  );
}
