import { Bell, Plus } from "lucide-react";
import { useState, type ReactNode } from "react";
import { Link } from "wouter";
import { api, body, type Schema } from "../../api/client";
import { SLOW, useChange, useGet, useList } from "../../api/hooks";
import { count, plural } from "../../lib/format";
import { href } from "../../lib/url";
import { Confirm } from "../../ui/Dialog";
import { Badge, Facts, Time } from "../../ui/marks";
import { Card, Page } from "../../ui/Page";
import { SessionLink } from "../../ui/SessionLink";
import { Empty, Loaded, Notice } from "../../ui/states";
import { Table } from "../../ui/Table";
import { NewAlert } from "./NewAlert";

const tones = { pending: "warn", delivered: "good", abandoned: "bad" } as const;

export default function Alerts(): ReactNode {
  const alerts = useList("/api/v1/alerts", {});
  const [making, setMaking] = useState(false);
  return (
    <Page
      title="Alerts"
      actions={
        <button className="button primary" onClick={() => setMaking(true)}>
          <Plus />
          New alert
        </button>
      }
    >
      <Loaded
        query={alerts}
        empty={
          <Empty icon={Bell} title="No alert is set">
            Have a webhook or Slack told of new problems, costly or failing runs, bad scores, and services that fall silent.
          </Empty>
        }
      >
        {(all) => all.map((alert) => <Alert key={alert.id} alert={alert} />)}
      </Loaded>
      {making && <NewAlert onClose={() => setMaking(false)} />}
    </Page>
  );
}

function Alert({ alert }: { alert: Schema["Alert"] }): ReactNode {
  const path = { id: alert.id };
  const deliveries = useGet("/api/v1/alerts/{id}/deliveries", { path, query: { limit: 10 } }, { every: SLOW });
  const test = useChange(() => body(api.POST("/api/v1/alerts/{id}/test", { params: { path } })));
  const remove = useChange(() => api.DELETE("/api/v1/alerts/{id}", { params: { path } }));
  const [asking, setAsking] = useState(false);
  const failure = test.error?.message ?? test.data?.error;
  const past = [
    alert.spend_usd && `$${alert.spend_usd}`,
    alert.tokens && `${count(alert.tokens)} tokens`,
    alert.failures && plural(alert.failures, "failure"),
  ];
  return (
    <Card
      title={alert.name}
      aside={
        <>
          <button className="button" aria-disabled={test.isPending} onClick={(event) => event.detail < 2 && test.mutate()}>
            Send a test
          </button>
          <button className="button danger" onClick={() => setAsking(true)}>
            Remove
          </button>
        </>
      }
    >
      <Facts
        of={{
          "Sends to": `${alert.host}${alert.format === "slack" ? ", in Slack's format" : ""}`,
          Service: alert.service,
          Problems: alert.problems && `new or reopened, of at least ${alert.problems} severity`,
          "Sessions that reach": past.filter(Boolean).join(" or "),
          Scores: alert.score && <code>{alert.score}</code>,
          Silence: alert.silent_minutes ? plural(alert.silent_minutes, "minute") : "",
        }}
      />
      {failure ? <Notice tone="bad">Not delivered: {failure}</Notice> : test.data && <Notice tone="good">The test was delivered.</Notice>}
      <Loaded query={deliveries}>
        {({ items }) =>
          items.length === 0 ? (
            <p className="muted">It has had nothing to tell yet.</p>
          ) : (
            <Table
              label={`Deliveries of ${alert.name}`}
              rows={items}
              rowKey={(d) => d.id}
              columns={[
                { name: "Time", cell: (d) => <Time at={d.created} /> },
                {
                  name: "Message",
                  kind: "prose",
                  width: "100%",
                  cell: (d) => (
                    <>
                      <Told {...d.event.data} />
                      {d.error && <div className="bad">{d.error}</div>}
                    </>
                  ),
                },
                { name: "State", cell: (d) => <Badge tone={tones[d.state]}>{d.state}</Badge> },
                { name: "Attempts", kind: "number", wide: true, cell: (d) => d.attempts },
              ]}
            />
          )
        }
      </Loaded>
      {asking && (
        <Confirm
          title={`Remove ${alert.name}?`}
          action="Remove the alert"
          change={remove}
          onConfirm={() => remove.mutate()}
          onClose={() => setAsking(false)}
        >
          <p>Messages that are still pending are not sent.</p>
        </Confirm>
      )}
    </Card>
  );
}

/** A delivery's text, with a link to what it tells of. */
function Told({ text, session_id: session, problem_id: problem }: Schema["AlertEventData"]): ReactNode {
  if (problem) return <Link href={href(`/problems/${problem}`)}>{text}</Link>;
  if (!session) return text;
  // The text names the session by its readable name, or else by its id.
  const lead = "The session ";
  const end = text.startsWith(`${lead}${session} `) ? lead.length + session.length : text.indexOf(" ", lead.length);
  return (
    <>
      {lead}
      <SessionLink id={session} />
      {text.slice(end)}
    </>
  );
}
