import { GraduationCap } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "wouter";
import { api, body, type Schema } from "../../api/client";
import { SLOW, useChange, useGet, useList } from "../../api/hooks";
import { useCan } from "../../app/auth";
import { count, percent, sentence } from "../../lib/format";
import { href, sessionHref, useParam } from "../../lib/url";
import { Select } from "../../ui/controls";
import { Badge, Stats, Time } from "../../ui/marks";
import { Card, Page } from "../../ui/Page";
import { Empty, Loaded, Notice } from "../../ui/states";
import { Table } from "../../ui/Table";
import { Risk } from "./Risk";

export default function Learning(): ReactNode {
  const services = useList("/api/v1/learning", { query: { limit: 1000 } }, { every: SLOW });
  const [chosen, choose] = useParam("service", { fallback: services.data?.[0]?.service });
  return (
    <Page
      title="Learning"
      toolbar={
        <Select
          label="Service"
          none={null}
          value={chosen}
          options={(services.data ?? []).map((s) => [s.service, s.service || "none named"] as const)}
          onChange={choose}
        />
      }
    >
      <Loaded
        query={services}
        empty={
          <Empty icon={GraduationCap} title="Nothing to learn from yet">
            Once a service has runs with a real outcome, Synapsee learns what its failures look like.
          </Empty>
        }
      >
        {() => <Service key={chosen} name={chosen} />}
      </Loaded>
    </Page>
  );
}

function Service({ name }: { name: string }): ReactNode {
  const query = useGet("/api/v1/learning/service", { query: { name } }, { every: SLOW });
  const train = useChange(() => body(api.POST("/api/v1/learning", { body: { service: name } })));
  const canWrite = useCan("write");
  return (
    <Loaded query={query}>
      {(learned) => (
        <>
          <Card
            title="Its model"
            aside={
              <>
                <Badge tone={learned.ready ? "good" : undefined}>{learned.ready ? "ready" : "not ready"}</Badge>
                {canWrite && (
                  <button className="button" disabled={train.isPending} onClick={() => train.mutate()}>
                    {train.isPending ? "Training…" : "Train now"}
                  </button>
                )}
              </>
            }
          >
            {train.error && <Notice tone="bad">{train.error.message}</Notice>}
            <p>
              {learned.explanation}{" "}
              {learned.ready ? (
                <Link href={href("/sessions", { state: "all", service: name, sort: "-risk" })}>See the riskiest runs</Link>
              ) : (
                <>
                  A real outcome is the <Link href={href("/scores")}>score</Link> that the workspace names for it.
                </>
              )}
            </p>
            <Stats
              of={{
                Labelled: count(learned.labelled),
                Failed: count(learned.failed),
                "AUROC, cross-validated": learned.auroc?.toFixed(2) ?? "–",
                "By the number of steps": learned.steps_auroc?.toFixed(2) ?? "–",
                Trained: learned.trained ? <Time at={learned.trained} /> : "–",
              }}
            />
          </Card>
          {learned.tried > 0 && <Differences of={learned} />}
          {learned.label_next.length > 0 && (
            <Card title="Worth labelling next" flush>
              <Table
                label="Worth labelling next"
                rows={learned.label_next}
                columns={[
                  {
                    name: "Session",
                    kind: "grow",
                    width: "100%",
                    cell: (session) => (
                      <Link className="row-link" href={sessionHref(session.name)}>
                        {session.title || session.name}
                      </Link>
                    ),
                  },
                  learned.ready && { name: "Risk", kind: "number", cell: (session) => <Risk of={session.risk} /> },
                  { name: "Started", kind: "number", wide: true, cell: (session) => <Time at={session.start} /> },
                ]}
              />
            </Card>
          )}
        </>
      )}
    </Loaded>
  );
}

function Differences({ of: { differences, compared, tried } }: { of: Schema["LearningDetail"] }): ReactNode {
  const share = (some: number, all: number): ReactNode => (
    <>
      {percent(some / all)}{" "}
      <span className="muted wide-only">
        {count(some)} of {count(all)}
      </span>
    </>
  );
  return (
    <Card title="What sets the failed runs apart">
      <p className="muted">
        Of {count(tried)} things tried, {differences.length === 0 ? "none differs" : "these differ"} by more than chance explains. A
        difference need not be a cause.
      </p>
      {differences.length > 0 && (
        <Table
          label="Differences"
          rows={differences}
          columns={[
            {
              name: "Difference",
              kind: "prose",
              width: "100%",
              cell: (d) => (
                <>
                  {sentence(d.kind)} <span className="mono">{d.value}</span>
                </>
              ),
            },
            { name: "Of failed", kind: "number", cell: (d) => share(d.having.failed, compared.failed) },
            { name: "Of passed", kind: "number", cell: (d) => share(d.having.passed, compared.passed) },
          ]}
        />
      )}
    </Card>
  );
}
