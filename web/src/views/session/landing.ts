// A link may lead to a turn, to a step in it, and to words that a search found there.
import type { Schema } from "../../api/client";
import { useParams } from "../../lib/url";
import { holds, useSoughtParam } from "../../ui/sought";
import { ownEntry } from "./findings";

type Entry = Schema["Entry"];

export interface Landing {
  trace: string;
  span: string;
  sought?: RegExp;
}

export function useLanding(): Landing | undefined {
  const params = useParams();
  const sought = useSoughtParam();
  const trace = params.get("trace");
  return trace ? { trace, span: params.get("span") ?? "", sought } : undefined;
}

export const entryHolds = (sought: RegExp | undefined, entry: Entry): boolean =>
  holds(sought, entry.text, entry.reasoning, entry.arguments, entry.result, entry.error);

/** The entry to land at, or none while more of its turn may still be to come. */
export function landingEntry(entries: Entry[], { trace, span, sought }: Landing, complete: boolean): Entry | undefined {
  const turn = entries.filter((entry) => entry.trace_id === trace);
  const ofSpan = turn.filter((entry) => entry.span_id === span);
  const exact = sought ? ofSpan.find((entry) => entryHolds(sought, entry)) : ownEntry(ofSpan);
  if (exact || (!complete && entries.at(-1)?.trace_id === trace)) return exact;
  // A message shows where it is new, which need not be in the span that first has it.
  return turn.find((entry) => entryHolds(sought, entry)) ?? ownEntry(ofSpan) ?? turn[0];
}
