import type { ReactNode } from "react";
import type { Schema } from "../../api/client";
import { LIVE, useGet } from "../../api/hooks";
import { useCan } from "../../app/auth";
import { compact, count, duration } from "../../lib/format";
import { useChoice, usePathId } from "../../lib/url";
import { Tabs } from "../../ui/controls";
import { Cost, Live, Stats } from "../../ui/marks";
import { Notices } from "../../ui/Notices";
import { Page } from "../../ui/Page";
import { Loaded, Notice } from "../../ui/states";
import { Neighbours } from "../inbox/Neighbours";
import { useInboxHref } from "../inbox/query";
import { Files } from "../inbox/reopen";
import { Likeness } from "../learning/Likeness";
import { Conversation } from "./Conversation";
import { useLanding } from "./landing";
import { Overview } from "./Overview";
import { SessionActions } from "./SessionActions";
import { Metrics, SessionLogs, Tools, Traces } from "./tabs";

export interface SessionProps {
  session: Schema["SessionDetail"];
}

function LinkedConversation({ session }: SessionProps): ReactNode {
  return <Conversation session={session} landing={useLanding()} />;
}

const views = { conversation: LinkedConversation, traces: Traces, tools: Tools, files: Files, logs: SessionLogs, metrics: Metrics };

export default function Session(): ReactNode {
  const id = usePathId();
  const query = useGet("/api/v1/sessions/{id}", { path: { id } }, { every: LIVE });
  const session = query.data;
  const inbox = useInboxHref();
  return (
    <Page
      title={session?.name ?? id}
      parent={{ label: "Sessions", href: inbox }}
      marks={session && <Live end={session.end} />}
      actions={
        session && (
          <div className="row session-actions">
            <SessionActions session={session} />
            <Neighbours session={session} />
          </div>
        )
      }
    >
      <Loaded query={query}>{(loaded) => <Body session={loaded} />}</Loaded>
    </Page>
  );
}

function Body(props: SessionProps): ReactNode {
  const { session } = props;
  const tabs = useCan("read")
    ? (["conversation", "traces", "tools", "files", "logs", "metrics"] as const)
    : (["traces", "tools", "metrics"] as const);
  const [tab, setTab] = useChoice<keyof typeof views>("tab", tabs);
  const View = views[tab];
  return (
    <div className="with-aside">
      <div className="stack">
        <Stats
          boxed
          of={{
            Duration: duration(session.duration_ms),
            "Model calls": count(session.model_calls),
            "Tool calls": count(session.tools.reduce((sum, use) => sum + use.calls, 0)),
            ...(session.retrievals > 0 && { Retrievals: count(session.retrievals) }),
            "Tokens in / out": `${compact(session.input_tokens)} / ${compact(session.output_tokens)}`,
            Cost: <Cost of={session} />,
            Errors: <span className={session.errors > 0 ? "bad" : undefined}>{count(session.errors)}</span>,
          }}
        />
        <Notices of={session.notices} />
        {session.risk && <Likeness session={session} />}
        {session.hidden_by.length > 0 && (
          <Notice>
            The runtime left some of this out. To see it in later runs, set <code>{session.hidden_by.join(" ")}</code>.
          </Notice>
        )}
        {session.events_expired !== "none" && (
          <Notice>Retention has removed {session.events_expired} of its events. The figures still count them.</Notice>
        )}
        <Tabs label="Part of the session" value={tab} options={tabs} onChange={setTab} />
        <View {...props} />
      </div>
      <Overview {...props} />
    </div>
  );
}
