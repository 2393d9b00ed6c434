import { History, ListChecks, Plus } from "lucide-react";
import { useState, type ReactNode } from "react";
import { Link } from "wouter";
import { SLOW, useList } from "../../api/hooks";
import { useCan } from "../../app/auth";
import { count, plural } from "../../lib/format";
import { checkHref, href, newCheckHref, sessionHref, useChoice } from "../../lib/url";
import { Tabs } from "../../ui/controls";
import { Badge, Severity } from "../../ui/marks";
import { Card, Page } from "../../ui/Page";
import { Empty, Loaded } from "../../ui/states";
import { Table } from "../../ui/Table";
import { Backfill } from "./Backfill";
import { BuiltinRules } from "./BuiltinRules";
import { templates, type Check } from "./templates";
import "./checks.css";

const tabs = ["your_checks", "builtin_rules"] as const;
const tabNames = { your_checks: "Your checks", builtin_rules: "Built-in rules" };

export default function Checks(): ReactNode {
  const [tab, setTab] = useChoice("tab", tabs);
  const [backfilling, setBackfilling] = useState(false);
  const canWrite = useCan("write");
  return (
    <Page
      title="Checks"
      toolbar={<Tabs label="Kind of rule" value={tab} options={tabs} text={(name) => tabNames[name]} onChange={setTab} />}
      actions={
        <>
          {canWrite && (
            <button className="button" onClick={() => setBackfilling(true)}>
              <History />
              Apply to the past
            </button>
          )}
          <Link className="button primary" href={newCheckHref()}>
            <Plus />
            New check
          </Link>
        </>
      }
    >
      {tab === "your_checks" ? <OwnChecks /> : <BuiltinRules />}
      {backfilling && <Backfill onClose={() => setBackfilling(false)} />}
    </Page>
  );
}

function OwnChecks(): ReactNode {
  const checks = useList("/api/v1/checks", {}, { every: SLOW });
  return (
    <>
      <Loaded
        query={checks}
        empty={
          <Empty icon={ListChecks} title="No check is written yet">
            Say what your agents must never do, and each match becomes a finding. Start from a template, or from a call in a session.
          </Empty>
        }
      >
        {(all) => (
          <Card title={plural(all.length, "check")} aside="Counted over each session's latest record, since the check last changed" flush>
            <Table
              label="Checks"
              rows={all}
              rowKey={(check) => check.id ?? ""}
              columns={[
                { name: "Check", kind: "prose", width: "100%", cell: (check) => <Summary check={check} /> },
                {
                  name: "Severity",
                  cell: (check) => (check.disabled ? <Badge>disabled</Badge> : <Severity of={check.severity ?? "medium"} />),
                },
                { name: "Service", wide: true, cell: (check) => check.service || <span className="muted">all</span> },
                { name: "Sessions", kind: "number", wide: true, cell: (check) => count(check.stats?.sessions ?? 0) },
                { name: "Matched", kind: "number", cell: (check) => <Matched check={check} /> },
                {
                  name: "Errors",
                  kind: "number",
                  cell: ({ stats }) => <span className={stats?.failed ? "warn" : "muted"}>{count(stats?.failed ?? 0)}</span>,
                },
              ]}
            />
          </Card>
        )}
      </Loaded>
      <h2>Templates</h2>
      <div className="templates">
        {templates.map((template) => (
          <Link key={template.id} className="card template" href={newCheckHref({ template: template.id })}>
            <b>{template.title}</b>
            {template.when ? <code className="muted">{template.when}</code> : <span className="muted">Asks the model: {template.ask}</span>}
          </Link>
        ))}
      </div>
    </>
  );
}

function Summary({ check }: { check: Check }): ReactNode {
  const last = check.stats?.last_error;
  return (
    <>
      <Link className="row-link" href={checkHref(check.id ?? "")}>
        {check.title}
      </Link>
      <div className={check.when ? "muted mono small" : "muted small"}>{check.when ?? check.ask}</div>
      {last && (
        <div className="warn small last-error">
          An error on {plural(check.stats?.failed_calls ?? 0, "call")}, last in{" "}
          <Link href={sessionHref(last.session_id)}>this session</Link>: {last.message}
        </div>
      )}
    </>
  );
}

function Matched({ check: { stats } }: { check: Check }): ReactNode {
  if (!stats?.matched) return <span className="muted">0</span>;
  return <Link href={href("/problems", { area: "checks" })}>{count(stats.matched)}</Link>;
}
