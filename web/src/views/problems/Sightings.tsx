import type { ReactNode } from "react";
import { Link } from "wouter";
import type { Schema } from "../../api/client";
import { SLOW, useGet } from "../../api/hooks";
import { count, sentence } from "../../lib/format";
import { href, recordHref } from "../../lib/url";
import { Time } from "../../ui/marks";
import { Card } from "../../ui/Page";
import { SessionLink } from "../../ui/SessionLink";
import { Loaded } from "../../ui/states";
import { Table } from "../../ui/Table";

const SHOWN = 20;

/** The latest sessions that have a problem. */
export function Sightings({ of: { fingerprint, service, sessions: total } }: { of: Schema["ProblemDetail"] }): ReactNode {
  const records = useGet("/api/v1/records", { query: { fingerprint, service, latest: true, limit: SHOWN } }, { every: SLOW });
  return (
    <Card
      title="Sessions that have it"
      aside={
        <>
          {total > SHOWN && `the latest ${SHOWN}`}
          <Link href={href("/sessions", { state: "all", fingerprint, service })}>All {count(total)} in the inbox</Link>
        </>
      }
      flush
    >
      <Loaded query={records}>
        {({ items }) => (
          <Table
            label="Sessions"
            rows={items}
            rowKey={(record) => record.id}
            columns={[
              {
                name: "Session",
                kind: "grow",
                width: "70%",
                cell: (record) => <SessionLink id={record.session_id} />,
              },
              { name: "Build", kind: "grow", width: "30%", wide: true, cell: (record) => record.build },
              { name: "Outcome", wide: true, cell: (record) => sentence(record.outcome) },
              { name: "Started", kind: "number", cell: (record) => <Time at={record.start} /> },
              { name: "Analysis", kind: "number", cell: (record) => <Link href={recordHref(record.id)}>Record</Link> },
            ]}
          />
        )}
      </Loaded>
    </Card>
  );
}
