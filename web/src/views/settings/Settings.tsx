import type { ReactNode } from "react";
import { useChoice } from "../../lib/url";
import { Tabs } from "../../ui/controls";
import { Page } from "../../ui/Page";
import { Audit } from "./Audit";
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
