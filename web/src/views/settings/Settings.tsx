import type { ReactNode } from "react";
import { useList } from "../../api/hooks";
import { useChoice } from "../../lib/url";
import { Tabs } from "../../ui/controls";
import { Time } from "../../ui/marks";
import { Card, Page } from "../../ui/Page";
import { Empty, Loaded, More } from "../../ui/states";
import { Table } from "../../ui/Table";
import { Keys } from "./Keys";
import { Retention } from "./Retention";

const views = { keys: Keys, retention: Retention, audit_log: Audit };
const tabs = ["keys", "retention", "audit_log"] as const;

export default function Settings(): ReactNode {
  const [tab, setTab] = useChoice("tab", tabs);
  const View = views[tab];
  return (
    <Page title="Settings" marks={<Tabs label="Part of the settings" value={tab} options={tabs} onChange={setTab} />}>
      <View />
    </Page>
  );
}

function Audit(): ReactNode {
  const entries = useList("/api/v1/audit", {});
  return (
    <Card title="Audit log" flush aside="Key changes, exports and deletions">
      <Loaded query={entries} empty={<Empty title="Nothing was recorded yet" />}>
        {(rows) => (
          <Table
            label="Audit log"
            rows={rows}
            columns={[
              { name: "Action", cell: (entry) => <code>{entry.action}</code> },
              { name: "On", kind: "prose", width: "100%", cell: (entry) => [entry.target, entry.detail].filter(Boolean).join(" · ") },
              { name: "By", cell: (entry) => entry.actor },
              { name: "From", wide: true, cell: (entry) => <span title={entry.forwarded_for}>{entry.address}</span> },
              { name: "When", kind: "number", cell: (entry) => <Time at={entry.time} /> },
            ]}
          />
        )}
      </Loaded>
      <More list={entries} />
    </Card>
  );
}
