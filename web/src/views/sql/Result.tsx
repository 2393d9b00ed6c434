import { useState, type ReactNode } from "react";
import { Link } from "wouter";
import { clip, compact, plural } from "../../lib/format";
import { recordHref, traceHref } from "../../lib/url";
import { Chart } from "../../ui/Chart";
import { SessionLink } from "../../ui/SessionLink";
import { Empty, Notice } from "../../ui/states";
import { Table } from "../../ui/Table";
import { asText } from "../../ui/text";
import { isNumeric, numberText, type Answer, type AnswerForm } from "./answer";
import { plotOf } from "./plot";
import "./sql.css";

interface Props {
  title: string;
  answer: Answer;
  form: AnswerForm;
  /** The rows that a table shows at first. */
  rows: number;
}

/** What a query gave, for a flush Card. */
export function Result({ title, answer, form, rows }: Props): ReactNode {
  const plot = form === "table" || answer.rows.length === 0 ? undefined : plotOf(answer);
  const notes = [
    answer.truncated && `These are only the first ${plural(answer.rows.length, "row")}: narrow the query.`,
    answer.note,
    typeof plot === "string" && plot,
  ].filter(Boolean);
  return (
    <>
      {notes.length > 0 && (
        <div className="card-body">
          <Notice tone="warn">{notes.join(" ")}</Notice>
        </div>
      )}
      {answer.rows.length === 0 ? (
        <Empty title="No rows" />
      ) : form !== "table" && typeof plot === "object" ? (
        <div className="card-body">
          <Chart title={title} kind={form} height={240} format={(n) => (Math.abs(n) < 10_000 ? numberText(n) : compact(n))} {...plot} />
        </div>
      ) : (
        <Rows title={title} answer={answer} first={rows} />
      )}
    </>
  );
}

function Rows({ title, answer: { columns, types, rows }, first }: { title: string; answer: Answer; first: number }): ReactNode {
  const [shown, setShown] = useState(first);
  const at = (name: string): number => columns.findIndex((column) => column.split(".").at(-1) === name);
  const cell = (row: unknown[], i: number): ReactNode => {
    const [value, trace] = [row[i], row[at("trace_id")]];
    if (value === null) return <span className="muted">NULL</span>;
    if (typeof value === "number") return <span title={String(value)}>{numberText(value)}</span>;
    if (typeof value === "string" && value !== "") {
      if (i === at("session_id")) return <SessionLink id={value} />;
      if (i === at("record_id")) return <Link href={recordHref(value)}>{value}</Link>;
      if (typeof trace === "string" && trace !== "" && (i === at("trace_id") || i === at("span_id")))
        return <Link href={traceHref(trace, asText(row[at("span_id")] ?? ""))}>{value}</Link>;
    }
    const text = clip(asText(value), 2000);
    return <span title={text}>{/^(Nullable\()?DateTime/.test(types[i] ?? "") ? text.slice(0, 19).replace("T", " ") : text}</span>;
  };
  return (
    <div className="sql-rows">
      <Table
        label={title}
        rows={rows.slice(0, shown)}
        columns={columns.map((name, i) => ({
          name,
          kind: isNumeric(types[i]) ? "number" : undefined,
          cell: (row: unknown[]) => cell(row, i),
        }))}
      />
      {rows.length > shown && (
        <div className="card-body">
          <button className="button" onClick={() => setShown(shown * 3)}>
            Show more of {plural(rows.length, "row")}
          </button>
        </div>
      )}
    </div>
  );
}
