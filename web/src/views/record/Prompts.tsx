import type { ReactNode } from "react";
import type { Schema } from "../../api/client";
import { count, percent } from "../../lib/format";
import { seriesColor } from "../../lib/theme";
import { ContextChart } from "../../ui/ContextChart";
import { Meter, Swatch } from "../../ui/marks";
import { Card } from "../../ui/Page";
import { Empty } from "../../ui/states";
import { Table } from "../../ui/Table";
import { Cite } from "./citations";
import type { RecordProps } from "./Record";

const kinds = { system: "System prompt", tool_definition: "Tool definitions", history: "History", tool_results: "Tool results" };
const colorOf = (kind: string): string => seriesColor(Object.keys(kinds).indexOf(kind));

export function Prompts({ record }: RecordProps): ReactNode {
  const { context, prompts } = record.reconstruction;
  const calls = context
    .flatMap(({ agent, points }) => points.map((point) => ({ ...point, agent })))
    .sort((a, b) => (a.step ?? 0) - (b.step ?? 0));
  return (
    <>
      {calls.length > 0 && (
        <Card title="Context tokens" aside="measured, by model call">
          <ContextChart calls={calls} colorOf={(agent) => seriesColor(context.findIndex((trend) => trend.agent === agent))} />
        </Card>
      )}
      {prompts.map((prompt, i) => (
        <Prompt key={i} prompt={prompt} />
      ))}
      {prompts.length === 0 && <Empty title="No prompt was captured">The runtime left the content of its model calls out.</Empty>}
    </>
  );
}

function Prompt({ prompt }: { prompt: Schema["Prompt"] }): ReactNode {
  const tokensOf = (kind?: string): number =>
    prompt.sections.reduce((sum, section) => sum + (!kind || section.kind === kind ? section.tokens : 0), 0);
  const total = tokensOf() || 1;
  const present = Object.entries(kinds).filter(([kind]) => tokensOf(kind) > 0);
  return (
    <Card
      title={`Largest prompt of ${prompt.agent}`}
      flush
      aside={
        <>
          {prompt.measured_tokens > 0 && `${count(prompt.measured_tokens)} tokens measured`} <Cite at={prompt} />
        </>
      }
    >
      <div className="card-body stack tight breakdown">
        <Meter parts={present.map(([kind]) => ({ share: tokensOf(kind) / total, color: colorOf(kind) }))} />
        <div className="legend">
          {present.map(([kind, name]) => (
            <span key={kind}>
              <Swatch color={colorOf(kind)} />
              {name} {percent(tokensOf(kind) / total)}
            </span>
          ))}
        </div>
        <p className="muted small">Sections: {prompt.method}</p>
      </div>
      <Table
        label={`Sections for ${prompt.agent}`}
        rows={prompt.sections}
        columns={[
          { name: "Section", kind: "grow", width: "70%", cell: (section) => section.name },
          { name: "Tokens", kind: "number", cell: (section) => `≈ ${count(section.tokens)}`, sort: (section) => section.tokens },
          {
            name: "Share",
            width: "30%",
            cell: (section) => <Meter parts={[{ share: section.tokens / total, color: colorOf(section.kind) }]} />,
          },
        ]}
      />
    </Card>
  );
}
