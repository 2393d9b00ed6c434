import { useState, type ReactNode } from "react";
import { Link } from "wouter";
import type { Schema } from "../../api/client";
import { SLOW, useGet } from "../../api/hooks";
import { useCan } from "../../app/auth";
import { count, sentence } from "../../lib/format";
import { timesOf, useStep } from "../../lib/periods";
import { href, problemHref, recordHref, useParam, usePathId } from "../../lib/url";
import { stake } from "../../ui/analysis";
import { Facts, Severity, Stats, Time } from "../../ui/marks";
import { Card, Page } from "../../ui/Page";
import { Loaded, Notice } from "../../ui/states";
import { Table } from "../../ui/Table";
import { Code, Fold } from "../../ui/text";
import { CitedSpan } from "../record/citations";
import { Finding } from "../record/Finding";
import { AddToSuite } from "../suites/AddToSuite";
import { Marking, verbs, type Mark } from "./Marking";
import { Sightings } from "./Sightings";
import { Status } from "./status";
import { TrendChart } from "./TrendChart";
import "../record/record.css";

type Detail = Schema["ProblemDetail"];

const next: Record<Detail["status"], Mark[]> = {
  open: ["acknowledged", "dismissed", "fixed"],
  acknowledged: ["open", "dismissed", "fixed"],
  fixed: ["open", "fixed"],
  verified: ["open"],
  dismissed: ["open"],
};

export default function Problem(): ReactNode {
  const id = usePathId();
  const [service] = useParam("service");
  const query = useGet("/api/v1/problems/{id}", { path: { id }, query: { service } }, { every: SLOW });
  const [marking, setMarking] = useState<Mark>();
  const canWrite = useCan("write");
  const problem = query.data;
  return (
    <Page
      title="Problem"
      layout="split"
      parent={{ label: "Problems", href: href("/problems") }}
      marks={problem && <Status of={problem} />}
      actions={
        canWrite &&
        problem && (
          <>
            <AddToSuite cases={{ problem_id: problem.id }} />
            {next[problem.status].map((status) => (
              <button
                key={status}
                className={status === "fixed" && problem.status !== status ? "button primary" : "button"}
                onClick={() => setMarking(status)}
              >
                {verbs[status]}
              </button>
            ))}
          </>
        )
      }
    >
      <Loaded query={query}>
        {(loaded) => (
          <>
            <div className="page-body padded record" tabIndex={0}>
              <Body problem={loaded} />
            </div>
            <CitedSpan recordId={loaded.record_id} />
          </>
        )}
      </Loaded>
      {marking && problem && <Marking id={problem.id} service={problem.service} status={marking} onClose={() => setMarking(undefined)} />}
    </Page>
  );
}

function Body({ problem }: { problem: Detail }): ReactNode {
  const { interval, fit } = useStep();
  const trends = useGet("/api/v1/trends", { query: { by: "build", problem: problem.id, interval, limit: 8 } }, { every: SLOW, keep: true });
  fit(timesOf(trends.data?.items));
  const { verification } = problem;
  return (
    <>
      {verification && (
        <Notice tone={verification.relapses ? "warn" : problem.status === "verified" ? "good" : undefined}>
          {verification.explanation}
        </Notice>
      )}
      {problem.sessions === 0 && (
        <Notice>Each session that had it was analysed again without it, as after a retry. This is from an earlier record.</Notice>
      )}
      {problem.cause && (
        <Notice>
          In its last run it followed from:{" "}
          <Link href={problemHref(problem.cause.fingerprint, problem.service)}>{problem.cause.title}</Link>
        </Notice>
      )}
      {problem.namesakes && (
        <Notice>
          This is the problem of {problem.service}. Other services have it too:{" "}
          {problem.namesakes.map((other, i) => (
            <span key={other.id}>
              {i > 0 && ", "}
              <Link href={problemHref(other.id)}>{other.service}</Link> ({other.status})
            </span>
          ))}
        </Notice>
      )}
      <Stats
        boxed
        of={{
          Service: problem.service,
          Sessions: count(problem.sessions),
          "30-day cost": stake(problem.monthly) ?? "–",
          Severity: <Severity of={problem.severity} />,
          "First seen": <Time at={problem.first_seen} />,
          "Last seen": (
            <Link href={recordHref(problem.record_id)}>
              <Time at={problem.last_seen} />
            </Link>
          ),
        }}
      />
      <Finding finding={problem.finding} />
      <Fold summary="Brief for a coding agent">
        <Code text={problem.brief} />
      </Fold>
      <Loaded query={trends}>
        {({ items }) => (
          <div className="columns">
            <Card title="Share of runs that have it, by build">
              <TrendChart trends={items} by="build" interval={interval} measure="with_findings" />
            </Card>
            <Card title="Builds" flush>
              <Table
                label="Builds"
                rows={items}
                columns={[
                  { name: "Build", kind: "grow", width: "100%", cell: (build) => build.key || <span className="muted">none given</span> },
                  { name: "Have it", kind: "number", cell: (build) => `${count(build.affected)} of ${count(build.runs)}` },
                  {
                    name: "Compare",
                    kind: "number",
                    cell: (build) => {
                      const before = items[items.indexOf(build) + 1]?.key;
                      return (
                        before &&
                        build.key && (
                          <Link href={href("/compare", { by: "build", before, after: build.key, service: problem.service })}>
                            with {before}
                          </Link>
                        )
                      );
                    },
                  },
                ]}
              />
            </Card>
          </div>
        )}
      </Loaded>
      {problem.sessions > 0 && <Sightings of={problem} />}
      {problem.history.length > 0 && (
        <Card title="History">
          <Facts
            of={problem.history.map((mark): [string, ReactNode] => [
              sentence(mark.status),
              <>
                <Time at={mark.time} />
                {[mark.author && ` by ${mark.author}`, mark.build && ` in build ${mark.build}`, mark.note && `: ${mark.note}`]}
              </>,
            ])}
          />
        </Card>
      )}
    </>
  );
}
