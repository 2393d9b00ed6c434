import { CircleCheck } from "lucide-react";
import type { ReactNode } from "react";
import type { Schema } from "../../api/client";
import { SLOW, useList, type Query } from "../../api/hooks";
import { clip } from "../../lib/format";
import { useChoice, useParam } from "../../lib/url";
import { areaOptions, stake } from "../../ui/analysis";
import { SearchBox, Select, Tabs } from "../../ui/controls";
import { Filters, provenance, useFilters } from "../../ui/filters";
import { Severity, Time } from "../../ui/marks";
import { Page } from "../../ui/Page";
import { Empty, Loaded, More } from "../../ui/states";
import { Table, type Column } from "../../ui/Table";
import { ProblemSessions, ProblemTitle } from "./cells";
import { Status } from "./status";

const filters = ["agent", ...provenance] as const;
const tabs = ["unresolved", "fixed", "verified", "dismissed", "all"] as const;

const columns: Column<Schema["Problem"]>[] = [
  { name: "Severity", cell: (p) => <Severity of={p.severity} /> },
  {
    name: "Problem",
    kind: "grow",
    width: "100%",
    cell: (p) => <ProblemTitle of={p} />,
  },
  { name: "Status", wide: true, cell: (p) => <Status of={p} /> },
  { name: "Latest build", wide: true, cell: (p) => clip(p.builds.at(-1)?.build ?? "", 16) },
  { name: "Sessions", kind: "number", cell: (p) => <ProblemSessions of={p} /> },
  { name: "30-day cost", kind: "number", wide: true, cell: (p) => stake(p.monthly) ?? "–" },
  { name: "First seen", kind: "number", wide: true, cell: (p) => <Time at={p.first_seen} /> },
  { name: "Last seen", kind: "number", wide: true, cell: (p) => <Time at={p.last_seen} /> },
];

export default function Problems(): ReactNode {
  const [tab, setTab] = useChoice("status", tabs);
  const [area, setArea] = useParam("area");
  const [q, setQ] = useParam("q", { replace: true });
  const query = {
    ...useFilters(filters),
    area: area as Query<"/api/v1/problems">["area"],
    q,
    status: tab === "unresolved" ? ["open", "acknowledged"] : tab === "all" ? [] : [tab],
  } satisfies Query<"/api/v1/problems">;
  const problems = useList("/api/v1/problems", { query }, { every: SLOW, keep: true });
  return (
    <Page
      title="Problems"
      layout="flush"
      marks={<Tabs label="Status" value={tab} options={tabs} onChange={setTab} />}
      toolbar={
        <>
          <SearchBox label="Search problems" value={q} onChange={setQ} />
          <Filters names={filters} also={["area", "q"]}>
            <Select label="Area" value={area} options={areaOptions} onChange={setArea} />
          </Filters>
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
