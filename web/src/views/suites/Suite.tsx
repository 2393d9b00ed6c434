import { Pencil, Plus } from "lucide-react";
import { useState, type ReactNode } from "react";
import { Link } from "wouter";
import { SLOW, useGet } from "../../api/hooks";
import { useCan } from "../../app/auth";
import { href, suiteHref, useParam, usePathId } from "../../lib/url";
import { IconButton } from "../../ui/controls";
import { Card, Page } from "../../ui/Page";
import { Loaded } from "../../ui/states";
import { Table } from "../../ui/Table";
import { Code } from "../../ui/text";
import { CaseResult, Status } from "./CaseResult";
import { EditCase } from "./EditCase";
import "./suites.css";

export default function Suite(): ReactNode {
  const suite = usePathId();
  const query = useGet("/api/v1/suites/{suite}/results", { path: { suite } }, { every: SLOW });
  const [chosen] = useParam("case");
  const [build] = useParam("build");
  // An empty id is that of a new case.
  const [editing, setEditing] = useState<string>();
  const canWrite = useCan("write");
  return (
    <Page
      title={suite}
      parent={{ label: "Suites", href: href("/suites") }}
      actions={
        canWrite && (
          <button className="button" onClick={() => setEditing("")}>
            <Plus />
            New case
          </button>
        )
      }
    >
      <Loaded query={query}>
        {({ cases, builds }) => {
          const open = cases.find((row) => row.id === chosen);
          return (
            <>
              {open && builds.includes(build) && <CaseResult suite={suite} row={open} builds={builds} build={build} />}
              <Card title="Cases by build" flush>
                <Table
                  label="Cases by build"
                  rows={cases}
                  rowKey={(row) => row.id}
                  chosen={(row) => row === open}
                  columns={[
                    { name: "Case", kind: "grow", width: "100%", cell: (row) => <span title={row.id}>{row.title}</span> },
                    ...builds.map((name, i) => ({
                      name,
                      wide: i < builds.length - 2,
                      cell: ({ id, results }: (typeof cases)[number]) =>
                        results[i]?.attempts.length ? (
                          <Link href={suiteHref(suite, { case: id, build: name })}>
                            <Status of={results[i]} />
                          </Link>
                        ) : (
                          <span className="muted">not run</span>
                        ),
                    })),
                    canWrite && {
                      name: "Edit",
                      cell: (row) => <IconButton icon={Pencil} label={`Edit ${row.title}`} onClick={() => setEditing(row.id)} />,
                    },
                  ]}
                />
              </Card>
              <Card title="Run it">
                <p className="muted">
                  The command gets each case on standard input and runs your agent, which calls its real tools. Point those at a test system
                  first.
                </p>
                <Code text={`synapsee suites run '${suite}' --build BUILD -- COMMAND`} />
              </Card>
            </>
          );
        }}
      </Loaded>
      {editing !== undefined && <EditCase suite={suite} id={editing} onClose={() => setEditing(undefined)} />}
    </Page>
  );
}
