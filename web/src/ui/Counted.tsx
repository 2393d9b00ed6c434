import type { ReactNode } from "react";
import { dateTime } from "../lib/format";
import { Notice } from "./states";

export interface CountedRange {
  from?: string;
  to?: string;
  widened?: boolean;
}

/** Says what was counted, if that is more than the range that was chosen. */
export function Counted({ range }: { range?: CountedRange }): ReactNode {
  if (!range?.widened) return null;
  const ends = [range.from && `from ${dateTime(range.from)}`, range.to && `until ${dateTime(range.to)}`].filter(Boolean);
  return <Notice tone="warn">This counts the calls {ends.join(" ")}: only hourly figures remain of a session at the edge.</Notice>;
}
