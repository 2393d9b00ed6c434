import { useMutation } from "@tanstack/react-query";
import { CircleCheck, Download } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "wouter";
import { api, download, type Schema } from "../../api/client";
import { SLOW, useGet } from "../../api/hooks";
import { compact, count, dateTime, person, plural, sentence } from "../../lib/format";
import { useScrollMemory } from "../../lib/scroll";
import { checkHref, href, problemHref, recordHref, sessionHref, traceHref, useChoice, useParam, usePathId } from "../../lib/url";
import { Tabs, Toggle } from "../../ui/controls";
import { Facts, Stats } from "../../ui/marks";
import { Card, Page } from "../../ui/Page";
import { SessionLink } from "../../ui/SessionLink";
import { Empty, Loaded, Notice } from "../../ui/states";
import { Areas, Gaps } from "./Areas";
import { Cite, CitedSpan } from "./citations";
import { Finding } from "./Finding";
import { Prompts } from "./Prompts";
import { Reconstruction } from "./Reconstruction";
import "./record.css";

export interface RecordProps {
  record: Schema["Record"];
}

interface BodyProps extends RecordProps {
  /** Problems are counted over each session's latest record alone. */
  tracked: boolean;
  /** The session's name, while its conversation can be read. */
  conversation?: string;
}

const views = { findings: Findings, reconstruction: Reconstruction, prompts: Prompts, provenance: Provenance };
const tabs = ["findings", "reconstruction", "prompts", "provenance"] as const;

export default function Record(): ReactNode {
  const id = usePathId();
  const query = useGet("/api/v1/records/{id}", { path: { id } }, { every: SLOW });
  const record = query.data;
  const session = useGet("/api/v1/sessions/{id}", { path: { id: record?.session_id ?? "" } }, { enabled: !!record?.session_id }).data;
  const save = useMutation({
    mutationFn: () =>
      download(`evidence-${id}.json`, api.GET("/api/v1/records/{id}/evidence", { params: { path: { id } }, parseAs: "blob" })),
  });
  const scroller = useScrollMemory("record");
  const latest = session?.analysis.record_id;
  return (
    <Page
      title={record?.trace_id ? `Record of trace ${record.trace_id.slice(0, 8)}` : "Record"}
      layout="split"
      parent={session ? { label: session.name, href: sessionHref(session.name) } : { label: "Sessions", href: href("/sessions") }}
      marks={record?.created_at && <span className="muted wide-only">{dateTime(record.created_at)}</span>}
      actions={
        (record?.evidence === "full" || record?.evidence === "cited") && (
          <button className="button" onClick={() => save.mutate()}>
            <Download />
            Evidence
          </button>
        )
      }
    >
      <Loaded query={query}>
        {(loaded) => (
          <>
            <div ref={scroller} className="page-body padded record" tabIndex={0}>
              {save.error && <Notice tone="bad">{save.error.message}</Notice>}
              {latest && latest !== loaded.id && !loaded.trace_id && (
                <Notice>
                  The session has <Link href={recordHref(latest)}>a later record</Link>.
                </Notice>
              )}
              <Body
                record={loaded}
                tracked={loaded.id === latest}
                conversation={session?.events_expired === "all" ? undefined : session?.name}
              />
            </div>
            <CitedSpan recordId={loaded.id} />
          </>
        )}
      </Loaded>
    </Page>
  );
}

function Body(props: BodyProps): ReactNode {
  const { record } = props;
  const [tab, setTab] = useChoice("tab", tabs);
  const { outcome, model_calls, input_tokens, output_tokens } = record.reconstruction;
  const View = views[tab];
  return (
    <>
      <Stats
        boxed
        of={{
          Score: record.score === undefined ? "Mostly not checked" : `${record.score} / 100`,
          [outcome.score ? "Real outcome" : "Outcome"]: (
            <span className={outcome.status === "failed" ? "bad" : undefined}>{sentence(outcome.status)}</span>
          ),
          Findings: count(record.findings.length),
          "Model calls": count(model_calls),
          "Tokens in / out": `${compact(input_tokens)} / ${compact(output_tokens)}`,
        }}
      />
      <Audit record={record} />
      {record.fault && (
        <Notice tone="warn">
          <b>Most likely at fault: {record.fault.agent}</b>, at <Cite at={record.fault.step} />. {record.fault.reason}
        </Notice>
      )}
      {record.check_errors?.map(({ check, calls, step, message }) => (
        <Notice key={check} tone="warn">
          The check <Link href={checkHref(check)}>{check}</Link> could not be evaluated
          {step && (
            <>
              {` on ${plural(calls, "call")}, first at `}
              <Cite at={step} />
            </>
          )}
          : {message}
        </Notice>
      ))}
      {record.notes?.map((note) => (
        <Notice key={note}>{note}</Notice>
      ))}
      <div>
        <Tabs label="Part of the record" value={tab} options={tabs} onChange={setTab} />
      </div>
      <View {...props} />
    </>
  );
}

function Audit({ record: { audit, fault } }: RecordProps): ReactNode {
  if (!audit) return null;
  const chance = audit.probability_of_failure;
  return (
    <Notice>
      <b>Audited by {audit.reviewer}</b>
      {chance !== undefined && `, which puts the chance that the run failed at ${Math.round(100 * chance)}%`}.
      {audit.first_wrong_step && !fault && (
        <>
          {" It first went wrong at "}
          <Cite at={audit.first_wrong_step} />.
        </>
      )}
    </Notice>
  );
}

function Findings({ record, tracked, conversation }: BodyProps): ReactNode {
  const [area, setArea] = useParam("area", { replace: true });
  const findings = record.findings.filter((finding) => !area || finding.area === area);
  const checked = Object.values(record.areas).filter((result) => result.checked).length;
  return (
    <>
      {area && (
        <div>
          <Toggle on onChange={() => setArea("")}>
            Only {sentence(area).toLowerCase()}
          </Toggle>
        </div>
      )}
      {findings.map((finding) => (
        <Finding key={finding.id} finding={finding}>
          {conversation && finding.evidence[0] && (
            <Link
              className="button"
              href={sessionHref(conversation, { trace: finding.evidence[0].trace_id, span: finding.evidence[0].span_id })}
            >
              Show in the conversation
            </Link>
          )}
          {tracked && (
            <Link className="button" href={problemHref(finding.fingerprint, record.provenance.service)}>
              Open the problem
            </Link>
          )}
          {finding.area === "checks" && (
            <Link className="button" href={checkHref(finding.rule)}>
              Open the check
            </Link>
          )}
        </Finding>
      ))}
      {findings.length === 0 && (area ? record.areas[area]?.checked : checked > 0) && (
        <Empty
          icon={CircleCheck}
          title={area ? "No findings in this area" : `No findings in the ${plural(checked, "area")} that could be checked`}
        />
      )}
      <Areas record={record} />
      <Gaps record={record} />
    </>
  );
}

function Provenance({ record: { provenance, ...record } }: RecordProps): ReactNode {
  return (
    <Card title="What was analysed, and by what">
      <Facts
        of={[
          ["Record", <code>{record.id}</code>],
          ["Made", record.automatic ? "when the session went quiet" : "on request"],
          ["Session", record.session_id && <SessionLink id={record.session_id} />],
          [
            "Traces",
            provenance.traces && (
              <span className="row wrap">
                {provenance.traces.map((trace) => (
                  <Link key={trace} className="mono" href={traceHref(trace)}>
                    {trace.slice(0, 8)}
                  </Link>
                ))}
              </span>
            ),
          ],
          ["Events", count(provenance.events)],
          ["Runtime", provenance.runtime],
          ["Service", provenance.service],
          ["User", provenance.user && person(provenance.user)],
          ["Environment", provenance.environment],
          ["Build", provenance.build],
          ...Object.entries(provenance.attributes ?? {}),
          ["Models", provenance.models?.join(", ")],
          ["Analysis version", provenance.analysis_version],
          ["Prompt version", provenance.prompt_version],
          ["Evidence saved", record.evidence],
          [
            "Candidates dropped",
            Object.entries(record.dropped ?? {})
              .map(([reason, n]) => `${sentence(reason)}: ${n}`)
              .join(", "),
          ],
        ]}
      />
    </Card>
  );
}
