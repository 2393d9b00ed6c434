import { Inbox } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "wouter";
import { LIVE, useList } from "../../api/hooks";
import { href, useChoice, useFlag } from "../../lib/url";
import { Tabs, Toggle } from "../../ui/controls";
import { Filters, provenance, useFilters } from "../../ui/filters";
import { Page } from "../../ui/Page";
import { Empty, Loaded, More } from "../../ui/states";
import { Table } from "../../ui/Table";
import { columns } from "./columns";

const filters = ["agent", "tool", ...provenance] as const;
const states = ["all", "open", "closed"] as const;

export default function Sessions(): ReactNode {
  const [state, setState] = useChoice("state", states);
  const [errors, setErrors] = useFlag("errors");
  const narrowing = { ...useFilters(filters), ...(state !== "all" && { state }), ...(errors && { has_errors: "true" as const }) };
  const sessions = useList("/api/v1/sessions", { query: narrowing }, { every: LIVE, keep: true });
  const empty =
    Object.keys(narrowing).length > 0 ? (
      <Empty title="No session matches">Widen the time range, or clear a filter.</Empty>
    ) : (
      <Empty icon={Inbox} title="No sessions yet">
        <Link href={href("/setup")}>Connect an agent</Link>, and its runs show here as they happen.
      </Empty>
    );
  return (
    <Page
      title="Sessions"
      layout="flush"
      marks={<Tabs label="State" value={state} options={states} onChange={setState} />}
      toolbar={
        <Filters names={filters} also={["errors"]}>
          <Toggle on={errors} onChange={setErrors}>
            With errors
          </Toggle>
        </Filters>
      }
    >
      <Loaded query={sessions} empty={empty}>
        {(rows) => <Table label="Sessions" columns={columns} rows={rows} rowKey={(session) => session.id} />}
      </Loaded>
      <More list={sessions} />
    </Page>
  );
}
