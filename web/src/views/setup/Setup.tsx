import type { ReactNode } from "react";
import { Link } from "wouter";
import { useGet } from "../../api/hooks";
import { useAuth } from "../../app/auth";
import { href, useChoice } from "../../lib/url";
import { Tabs } from "../../ui/controls";
import { Page } from "../../ui/Page";
import { Loaded } from "../../ui/states";
import { Code } from "../../ui/text";
import { Arrivals } from "./Arrivals";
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
                    KEY is a key with the role ingest, which an admin makes under <Link href={href("/settings")}>Settings</Link>. A send
                    without a valid key names no workspace, so its refusal shows only in the sender's log.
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
