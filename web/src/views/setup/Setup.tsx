import type { ReactNode } from "react";
import { Link } from "wouter";
import { useGet } from "../../api/hooks";
import { useAuth } from "../../app/auth";
import { plural } from "../../lib/format";
import { href, sessionHref, useChoice } from "../../lib/url";
import { Tabs } from "../../ui/controls";
import { Page } from "../../ui/Page";
import { Loaded, Notice } from "../../ui/states";
import { Code } from "../../ui/text";
import { runtimes, standardVariables, type Runtime, type Target } from "./runtimes";
import "./setup.css";

type Name = keyof typeof runtimes;
const names = Object.keys(runtimes) as [Name, ...Name[]];

export default function Setup(): ReactNode {
  const { caller, methods } = useAuth();
  const [name, setName] = useChoice("runtime", names);
  const setup = useGet("/api/v1/setup", {});
  const { install, connect = standardVariables, variables = [], file, code, note }: Runtime = runtimes[name];
  const keyed = methods.length > 0;
  let header: Target["header"];
  if (keyed) header = ["Authorization", "Bearer KEY"];
  else if (caller.workspace !== "default") header = ["Synapsee-Workspace", caller.workspace];
  return (
    <Page title="Connect an agent">
      <div className="setup stack">
        <Arrivals />
        <Tabs label="Runtime" value={name} options={names} text={String} onChange={setName} />
        <Loaded query={setup}>
          {({ otlp_url: url }) => {
            const endpoint = url === "/" ? location.origin : url || "http://GATEWAY:4318";
            const lines = [...connect({ endpoint, header }), ...variables].map((line) => `export ${line}`);
            return (
              <>
                {install && <Code label="Install" text={install} />}
                {lines.length > 0 && <Code label="Set in the agent's environment" text={lines.join("\n")} />}
                {file && <Code label={`Add to ${file.path}`} text={file.text({ endpoint, header })} />}
                {code && <Code label="Run once, at the start" text={code} />}
                <p className="muted">{note}</p>
                {[...variables, code].join().includes("service.version") && (
                  <p className="muted">
                    service.version names the build. Change it with each change to the agent, and you can compare the runs before and after.
                  </p>
                )}
                {!url && (
                  <p className="muted">
                    GATEWAY is the host of synapsee gateway. The API's setting --public-otlp-url puts its address here.
                  </p>
                )}
                {keyed && (
                  <p className="muted">
                    KEY is a key with the role ingest, which an admin makes under <Link href={href("/settings")}>Settings</Link>.
                  </p>
                )}
              </>
            );
          }}
        </Loaded>
      </div>
    </Page>
  );
}

/** Says what has arrived so far, and what became of it. */
function Arrivals(): ReactNode {
  const sources = useGet("/api/v1/status", {}, { every: 2000 }).data?.sources ?? [];
  const latest = useGet("/api/v1/sessions", { query: { limit: 1 } }, { every: 2000 }).data?.items[0];
  const other = useGet("/api/v1/workspaces", {}).data?.items[0];
  const accepted = sources.reduce((sum, source) => sum + source.accepted, 0);
  const refusal = sources.flatMap((source) => source.refusals)[0];
  const pipeline = <Link href={href("/pipeline")}>See the pipeline</Link>;

  let notice = (
    <Notice>
      <span className="dot pulse" /> Waiting for the first event.{" "}
      {other && (
        <>
          The workspace <Link href={href("/", { workspace: other.name })}>{other.name}</Link> already has data.
        </>
      )}
    </Notice>
  );
  if (latest) {
    notice = (
      <Notice tone="good">
        <b>Events are arriving.</b> Read the latest session, <Link href={sessionHref(latest.name)}>{latest.name}</Link>, or{" "}
        <Link href={href("/network")}>see the network</Link>.
      </Notice>
    );
  } else if (accepted > 0) {
    notice = (
      <Notice tone="warn">
        Received {plural(accepted, "event")}, but so far none shows an agent, a model call or a tool call. {pipeline}.
      </Notice>
    );
  } else if (refusal) {
    notice = (
      <Notice tone="warn">
        A request was refused: {refusal.reason}. {pipeline}.
      </Notice>
    );
  }
  return <div role="status">{notice}</div>;
}
