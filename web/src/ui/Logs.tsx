import type { ReactNode } from "react";
import { Link } from "wouter";
import type { Schema } from "../api/client";
import type { List } from "../api/hooks";
import { clip, clock } from "../lib/format";
import { traceHref } from "../lib/url";
import { Badge, type Tone } from "./marks";
import { Empty, Loaded, More } from "./states";
import { holds, Sought, useSoughtParam } from "./sought";
import { asText, Attributes, Code, Fold } from "./text";

type LogRecord = Schema["LogRecord"];

const tones: Partial<Record<LogRecord["severity"], Tone>> = { warn: "warn", error: "bad", fatal: "bad" };

export function LogLines({ records }: { records: LogRecord[] }): ReactNode {
  const sought = useSoughtParam();
  return (
    <div>
      {records.map((record) => {
        const body = asText(record.body ?? "");
        const summary = (
          <>
            <span className="mono muted number">{clock(record.time)}</span>
            {record.severity !== "unset" && <Badge tone={tones[record.severity]}>{record.severity}</Badge>}
            <span className="clip">{clip(record.name || body, 300)}</span>
          </>
        );
        return (
          <Fold key={record.id} open={holds(sought, body)} summary={summary}>
            <Sought value={sought}>{body && <Code text={body} />}</Sought>
            <Attributes of={record.attributes} />
            {record.span_id && <Link href={traceHref(record.trace_id, record.span_id)}>Open its span</Link>}
          </Fold>
        );
      })}
    </div>
  );
}

export function Logs({ list }: { list: List<LogRecord> }): ReactNode {
  return (
    <>
      <Loaded query={list} empty={<Empty title="No log records">The runtime sent none.</Empty>}>
        {(records) => <LogLines records={records} />}
      </Loaded>
      <More list={list} />
    </>
  );
}
