import { FlaskConical } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "wouter";
import { SLOW, useList } from "../../api/hooks";
import { count } from "../../lib/format";
import { suiteHref } from "../../lib/url";
import { Time } from "../../ui/marks";
import { Card, Page } from "../../ui/Page";
import { Empty, Loaded, More } from "../../ui/states";
import { Table } from "../../ui/Table";

export default function Suites(): ReactNode {
  const suites = useList("/api/v1/suites", {}, { every: SLOW });
  return (
    <Page title="Suites">
      <Loaded
        query={suites}
        empty={
          <Empty icon={FlaskConical} title="No suite yet">
            Turn a run that went wrong into a test: choose Add to suite on a session or a problem.
          </Empty>
        }
      >
        {(all) => (
          <Card title="Regression suites" flush>
            <Table
              label="Suites"
              rows={all}
              rowKey={(suite) => suite.name}
              columns={[
                {
                  name: "Suite",
                  kind: "grow",
                  width: "100%",
                  cell: (suite) => (
                    <Link className="row-link" href={suiteHref(suite.name)}>
                      {suite.name}
                    </Link>
                  ),
                },
                { name: "Cases", kind: "number", cell: (suite) => count(suite.cases) },
                { name: "Last build", cell: (suite) => suite.last_build || <span className="muted">not run</span> },
                { name: "Last run", wide: true, cell: (suite) => suite.last_run && <Time at={suite.last_run} /> },
              ]}
            />
            <More list={suites} />
          </Card>
        )}
      </Loaded>
    </Page>
  );
}
