import type { ReactNode } from "react";
import { useParam } from "../lib/url";

export interface Column<T> {
  name: string;
  /** Stands in the header in place of the name. */
  head?: ReactNode;
  cell: (row: T) => ReactNode;
  /** "grow" shares the spare width and clips; "prose" wraps. */
  kind?: "number" | "grow" | "prose";
  width?: string;
  /** Left out on a narrow screen. */
  wide?: boolean;
  /** Lets the header sort by this: text upwards, numbers downwards. */
  sort?: (row: T) => number | string;
}

interface Props<T> {
  label: string;
  columns: (Column<T> | false)[];
  rows: readonly T[];
  rowKey?: (row: T) => string;
  chosen?: (row: T) => boolean;
}

/** A link of the class row-link covers its row, and j and k move between such links. */
export function Table<T>({ label, columns: given, rows, rowKey, chosen }: Props<T>): ReactNode {
  const columns = given.filter((column) => column !== false);
  const [sortBy, setSortBy] = useParam("sort", { replace: true });
  const key = columns.find((column) => column.name === sortBy)?.sort;
  const classOf = (column: Column<T>): string => `${column.kind ?? ""} ${column.wide ? "wide-only" : ""}`;
  return (
    <div className="table-scroll" tabIndex={0}>
      <table className="table" aria-label={label}>
        <thead>
          <tr>
            {columns.map((column, i) => {
              const sorted = column.sort && column.name === sortBy;
              const falling = column.kind === "number";
              return (
                <th
                  key={i}
                  className={classOf(column)}
                  style={{ width: column.width }}
                  aria-sort={sorted ? (falling ? "descending" : "ascending") : undefined}
                >
                  {column.sort ? (
                    <button onClick={() => setSortBy(sorted ? "" : column.name)}>
                      {column.name}
                      {sorted && (falling ? " ↓" : " ↑")}
                    </button>
                  ) : (
                    (column.head ?? column.name)
                  )}
                </th>
              );
            })}
          </tr>
        </thead>
        <tbody>
          {(key ? rows.toSorted((a, b) => compare(key(a), key(b))) : rows).map((row, n) => (
            <tr key={rowKey?.(row) ?? n} className={chosen?.(row) ? "chosen" : undefined}>
              {columns.map((column, i) => (
                <td key={i} className={classOf(column)}>
                  {column.cell(row)}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

function compare(a: number | string, b: number | string): number {
  return typeof a === "number" && typeof b === "number" ? b - a : String(a).localeCompare(String(b));
}
