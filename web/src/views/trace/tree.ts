import type { Schema } from "../../api/client";

export type Span = Schema["Span"];

export interface Row {
  span: Span;
  depth: number;
  parent?: Row;
  /** How many rows lie beneath it, and whether one of those failed. */
  below: number;
  failedBelow: boolean;
}

/** What a span is about, which says more than the name that a framework gives it. */
export function labelOf(span: Span): string {
  return (
    {
      agent: span.agent,
      tool: span.tool,
      model: span.model,
      message: span.to && `to ${span.to.join(", ")}`,
      retrieval: "",
      guardrail: "",
      other: "",
    }[span.kind] ||
    span.name ||
    "unnamed"
  );
}

export function matches(span: Span, lowerCase: string): boolean {
  return `${span.name} ${labelOf(span)} ${span.span_id}`.toLowerCase().includes(lowerCase);
}

/** Puts spans in tree order. The children of one that is not shown take its place. No recursion: a trace may be 10,000 deep. */
export function rowsOf(spans: Span[], shown: (span: Span) => boolean): Row[] {
  const children = new Map<string, Span[]>();
  const placed = new Map<string, string>(); // from a span to the nearest shown one, itself included
  const parents = new Map(spans.map((span) => [span.span_id, span.parent_span_id]));
  for (const span of spans) if (shown(span)) placed.set(span.span_id, span.span_id);
  for (const span of spans) {
    if (placed.get(span.span_id) !== span.span_id) continue;
    const passed = [];
    let above = span.parent_span_id;
    for (; above && !placed.has(above); above = parents.get(above) ?? "") passed.push(above);
    above = placed.get(above) ?? "";
    for (const id of passed) placed.set(id, above);
    if (!children.get(above)?.push(span)) children.set(above, [span]);
  }

  const rows: Row[] = [];
  const pending: Row[] = [];
  const queue = (parent?: Row): void => {
    for (const span of children.get(parent?.span.span_id ?? "")?.toReversed() ?? [])
      pending.push({ span, parent, depth: parent ? parent.depth + 1 : 0, below: 0, failedBelow: false });
  };
  queue();
  for (let row = pending.pop(); row; row = pending.pop()) {
    rows.push(row);
    queue(row);
  }
  for (const row of rows.toReversed()) {
    if (!row.parent) continue;
    row.parent.below += row.below + 1;
    row.parent.failedBelow ||= row.failedBelow || row.span.status === "error";
  }
  return rows;
}

/** Keeps the rows that pass a test, and those above them. */
export function narrowed(rows: Row[], test: (span: Span) => boolean): Row[] {
  const kept = new Set<Row>();
  for (const row of rows) {
    if (test(row.span)) for (let above: Row | undefined = row; above && !kept.has(above); above = above.parent) kept.add(above);
  }
  return rows.filter((row) => kept.has(row));
}

/** Leaves out what lies beneath the folded spans. */
export function unfolded(rows: Row[], folded: ReadonlySet<string>): Row[] {
  let hiddenBelow = Infinity;
  return rows.filter((row) => {
    if (row.depth > hiddenBelow) return false;
    hiddenBelow = folded.has(row.span.span_id) ? row.depth : Infinity;
    return true;
  });
}
