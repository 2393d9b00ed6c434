import { CircleCheck } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "wouter";
import type { Schema } from "../../api/client";
import { SLOW, useGet, useList, type Query } from "../../api/hooks";
import { compact, sentence } from "../../lib/format";
import { problemHref, setParams, useChoice, useParams } from "../../lib/url";
import { areaOptions, stake } from "../../ui/analysis";
import { SearchBox, Select, Tabs } from "../../ui/controls";
import { Severity, Time } from "../../ui/marks";
import { Page } from "../../ui/Page";
import { Empty, Loaded, More } from "../../ui/states";
import { Table, type Column } from "../../ui/Table";
import { Status } from "./status";

const tabs = ["unresolved", "fixed", "verified", "dismissed", "all"] as const;

const columns: Column<Schema["Problem"]>[] = [
  { name: "Severity", cell: (p) => <Severity of={p.severity} /> },
  {
    name: "Problem",
    kind: "grow",
    width: "100%",
    cell: (p) => (
      <Link className="row-link" href={problemHref(p.id)} title={p.title}>
        {p.title}
      </Link>
    ),
  },
  { name: "Status", cell: (p) => <Status of={p} /> },
  { name: "Service", kind: "grow", wide: true, cell: (p) => p.service },
  { name: "Latest build", kind: "grow", wide: true, cell: (p) => p.builds.at(-1)?.build },
  { name: "Sessions", kind: "number", cell: (p) => compact(p.sessions) },
  { name: "30-day cost", kind: "number", cell: (p) => stake(p.monthly) ?? "–" },
  { name: "First seen", kind: "number", wide: true, cell: (p) => <Time at={p.first_seen} /> },
  { name: "Last seen", kind: "number", wide: true, cell: (p) => <Time at={p.last_seen} /> },
];

export default function Problems(): ReactNode {
  const [tab, setTab] = useChoice("status", tabs);
  const params = useParams();
  const values = useGet("/api/v1/filters", {}).data;
  const options = {
    area: areaOptions,
    agent: values?.agents,
    service: values?.services,
    build: values?.builds,
  };
  const query: Query<"/api/v1/problems"> = {
    ...Object.fromEntries(["q", ...Object.keys(options)].map((name) => [name, params.get(name)])),
    status: tab === "unresolved" ? ["open", "acknowledged"] : tab === "all" ? [] : [tab],
  };
  const problems = useList("/api/v1/problems", { query }, { every: SLOW, keep: true });
  return (
    <Page
      title="Problems"
      layout="flush"
      marks={<Tabs label="Status" value={tab} options={tabs} onChange={setTab} />}
      toolbar={
        <>
          <SearchBox label="Search problems" value={params.get("q") ?? ""} onChange={(q) => setParams({ q }, { replace: true })} />
          {Object.entries(options).map(([name, choices = []]) => (
            <Select
              key={name}
              label={sentence(name)}
              value={params.get(name) ?? ""}
              options={choices}
              onChange={(value) => setParams({ [name]: value })}
            />
          ))}
        </>
      }
    >
      <Loaded
        query={problems}
        empty={
          <Empty icon={CircleCheck} title="No problem matches">
            A problem is one finding, counted over a service&rsquo;s analysed sessions.
          </Empty>
        }
      >
        {(rows) => <Table label="Problems" columns={columns} rows={rows} rowKey={(p) => p.id} />}
      </Loaded>
      <More list={problems} />
    </Page>
  );
}
