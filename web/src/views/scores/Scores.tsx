import { ThumbsUp } from "lucide-react";
import { useState, type ReactNode } from "react";
import { Link } from "wouter";
import { api, type Schema } from "../../api/client";
import { SLOW, useChange, useGet, useList } from "../../api/hooks";
import { useCan } from "../../app/auth";
import { compact, percent, sentence } from "../../lib/format";
import { periodsOf, timesOf, useStep, type Interval } from "../../lib/periods";
import { seriesColor } from "../../lib/theme";
import { href, sessionsHref, useChoice, useParam } from "../../lib/url";
import { Chart, type Series } from "../../ui/Chart";
import { Select, Tabs } from "../../ui/controls";
import { Filters, provenance, useFilters } from "../../ui/filters";
import { Time } from "../../ui/marks";
import { Card, Page } from "../../ui/Page";
import { Question } from "../../ui/Question";
import { SessionLink } from "../../ui/SessionLink";
import { Empty, Loaded, More } from "../../ui/states";
import { StepTabs } from "../../ui/StepTabs";
import { Table } from "../../ui/Table";
import { sourceOf } from "./ScoreList";
import { conditionsOn, useScoreNames, valueText } from "./values";

type Name = Schema["ScoreName"];
type Trend = Schema["ScoreTrend"];

const filters = ["agent", ...provenance] as const;
const groupings = ["all", "build", "service", "environment"] as const;
const CHARTED = 8;

export default function Scores(): ReactNode {
  const names = useList("/api/v1/scores/names", { query: { limit: 1000 } }, { every: SLOW });
  const [chosen, choose] = useParam("name");
  const score = names.data?.find(({ name }) => name === chosen) ?? names.data?.[0];
  const toolbar = score && (
    <>
      <Select label="Score" none={null} value={score.name} options={names.data?.map(({ name }) => name) ?? []} onChange={choose} />
      <Filters names={filters} />
    </>
  );
  return (
    <Page title="Scores" actions={<OutcomeScore />} toolbar={toolbar}>
      <Loaded
        query={names}
        empty={
          <Empty icon={ThumbsUp} title="No scores yet">
            Give a <Link href={href("/sessions")}>session</Link> a thumb, or send your evaluators' results to{" "}
            <code>POST /api/v1/scores</code>.
          </Empty>
        }
      >
        {() =>
          score && (
            <>
              <Trends score={score} />
              <Latest name={score.name} />
            </>
          )
        }
      </Loaded>
    </Page>
  );
}

function OutcomeScore(): ReactNode {
  const condition = useGet("/api/v1/settings", {}).data?.outcome_score;
  const known = conditionsOn(useScoreNames());
  const [asking, setAsking] = useState(false);
  const save = useChange((outcome_score: string) =>
    api.PATCH("/api/v1/settings", { body: { outcome_score } }).then(() => setAsking(false)),
  );
  return (
    <>
      {condition && (
        <span className="muted wrap">
          A run has really passed if <code>{condition}</code>
        </span>
      )}
      {useCan("admin") && (
        <button className="button" onClick={() => setAsking(true)}>
          Change
        </button>
      )}
      {asking && (
        <Question
          title="The real outcome"
          field="A run has passed if"
          known={known}
          initial={condition}
          input={{ required: true }}
          change={save}
          onAnswer={(text) => save.mutate(text)}
          onClose={() => setAsking(false)}
        >
          <p className="muted">
            Such as <code>accuracy&gt;=0.8</code>. It overrules the guessed outcome in records, comparisons and the verifying of fixes, for
            earlier runs too.
          </p>
        </Question>
      )}
    </>
  );
}

function Trends({ score }: { score: Name }): ReactNode {
  const [by, setBy] = useChoice("by", groupings);
  const step = useStep();
  const { interval } = step;
  const narrowing = useFilters(filters);
  const query = { ...narrowing, name: score.name, interval, by: by === "all" ? undefined : by };
  const trends = useList("/api/v1/scores/trends", { query }, { every: SLOW });
  step.fit(timesOf(trends.data));
  const format = score.kind === "boolean" ? percent : valueText;
  const measure = { boolean: "True", number: "Mean", text: "Sessions" }[score.kind];
  const nameOf = ({ key }: Trend): string => (by === "all" ? "All sessions" : key || "none given");
  const sessionsOf = ({ key }: Trend): string =>
    sessionsHref({
      by_start: true,
      ...(by !== "all" && { [by]: key }),
      ...(score.kind === "text" ? { score: score.name } : { sort: `score.${score.name}` }),
    });
  const aside = (
    <>
      <Tabs label="Group by" value={by} options={groupings} onChange={setBy} />
      <StepTabs of={step} />
    </>
  );
  return (
    <Card title="By when the session started" aside={aside}>
      <Loaded query={trends} empty={<Empty title="No session with this score matches" />}>
        {(rows) => (
          <>
            <Chart
              title={`${score.name} over time`}
              format={format}
              {...(score.kind === "text" ? textsOf(rows, interval) : meansOf(rows, interval, nameOf))}
            />
            <Table
              label="Score trends"
              rows={rows}
              rowKey={(trend) => trend.key}
              columns={[
                {
                  name: by === "all" ? "Group" : sentence(by),
                  kind: "grow",
                  width: "50%",
                  cell: (trend) => (
                    <Link className="row-link" href={sessionsOf(trend)}>
                      {nameOf(trend)}
                    </Link>
                  ),
                },
                rows.some((trend) => trend.texts) && { name: "Values", kind: "prose", cell: (trend) => countsOf(trend.texts) },
                { name: "Sessions", kind: "number", cell: (trend) => compact(trend.sessions) },
                score.kind !== "text" && { name: measure, kind: "number", cell: ({ mean }) => (mean === undefined ? "–" : format(mean)) },
              ]}
            />
            <More list={trends} />
          </>
        )}
      </Loaded>
    </Card>
  );
}

const commonest = (texts: Trend["texts"] = {}): [string, number][] => Object.entries(texts).sort((a, b) => b[1] - a[1]);

const countsOf = (texts: Trend["texts"]): string =>
  commonest(texts)
    .map(([text, sessions]) => `${text}: ${compact(sessions)}`)
    .join(" · ");

interface Plot {
  kind: "lines" | "bars";
  whole?: boolean;
  labels: string[];
  series: Series[];
}

function meansOf(trends: Trend[], interval: Interval, nameOf: (trend: Trend) => string): Plot {
  const charted = trends.slice(0, CHARTED);
  const { starts, labels } = periodsOf(timesOf(charted), interval);
  const series = charted.map((trend, i) => {
    const means = new Map(trend.points.map((point) => [Date.parse(point.time), point.mean]));
    return { name: nameOf(trend), color: seriesColor(i), values: starts.map((start) => means.get(start) ?? null) };
  });
  return { kind: "lines", labels, series };
}

/** Stacks the sessions of all groups by their text. */
function textsOf(trends: Trend[], interval: Interval): Plot {
  const { starts, labels } = periodsOf(timesOf(trends), interval);
  const texts = [...new Set(trends.flatMap((trend) => commonest(trend.texts).map(([text]) => text)))].slice(0, CHARTED);
  const series = texts.map((name, i) => {
    const sums = new Map<number, number>();
    for (const { time, texts: counts = {} } of trends.flatMap((trend) => trend.points)) {
      if (Object.hasOwn(counts, name)) sums.set(Date.parse(time), (sums.get(Date.parse(time)) ?? 0) + (counts[name] ?? 0));
    }
    return { name, color: seriesColor(i), values: starts.map((start) => sums.get(start) ?? null) };
  });
  return { kind: "bars", whole: true, labels, series };
}

function Latest({ name }: { name: string }): ReactNode {
  const scores = useList("/api/v1/scores", { query: { name } }, { every: SLOW });
  return (
    <Card title="Latest" aside="in all sessions" flush>
      <Loaded query={scores}>
        {(rows) => (
          <Table
            label="Latest scores"
            rows={rows}
            columns={[
              {
                name: "Session",
                kind: "grow",
                width: "25%",
                cell: ({ session_id }) =>
                  session_id ? <SessionLink className="row-link" id={session_id} /> : <span className="muted">Waits for its trace</span>,
              },
              {
                name: "Value",
                kind: "grow",
                width: "15%",
                cell: (score) => [valueText(score.value), score.label].filter(Boolean).join(" · "),
              },
              { name: "Comment", kind: "grow", width: "60%", cell: (score) => <span title={score.comment}>{score.comment}</span> },
              { name: "From", wide: true, cell: sourceOf },
              { name: "When", kind: "number", cell: (score) => <Time at={score.time} /> },
            ]}
          />
        )}
      </Loaded>
      <More list={scores} />
    </Card>
  );
}
