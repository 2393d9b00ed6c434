import { createContext, use, useEffect, useMemo, type ReactNode } from "react";
import { Link } from "wouter";
import type { Schema } from "../../api/client";
import { useList } from "../../api/hooks";
import { count, dateTime, duration, plural } from "../../lib/format";
import { KeptScope, useKept } from "../../lib/kept";
import { useLandOn } from "../../lib/scroll";
import { href, traceHref, useParams } from "../../lib/url";
import { Outcome, Swatch } from "../../ui/marks";
import { Sought } from "../../ui/sought";
import { Empty, Loaded, More, Notice } from "../../ui/states";
import { Fold } from "../../ui/text";
import { agentColor } from "./colors";
import { EntryBody, EntryError } from "./entries";
import { findingsByEntry, StepFinding, useRecord } from "./findings";
import { entryHolds, landingEntry, type Landing } from "./landing";
import "./session.css";

type Entry = Schema["Entry"];

interface Line {
  entry: Entry;
  /** What happened in a run. */
  within: Line[];
}

interface Props {
  session: Schema["SessionDetail"];
  /** Where to open it, if not at its start. */
  landing?: Landing;
}

interface Reading extends Props {
  landed?: Entry;
  findings: Map<Entry, Schema["Finding"][]>;
}

const ReadingContext = createContext<Reading | undefined>(undefined);
const useReading = (): Reading => use(ReadingContext) as Reading;

// Deeper runs stand beside each other, since there is no room left to indent them.
const MAX_DEPTH = 8;

/** Nests entries in their runs. A turn is the outermost runs that follow each other in one trace. */
function turnsOf(entries: Entry[]): Line[][] {
  const turns: Line[][] = [];
  const runs = new Map<string, Line>();
  for (const entry of entries) {
    const line = { entry, within: [] };
    const parent = runs.get(entry.kind === "run" ? (entry.parent_run_id ?? "") : entry.run_id);
    const turn = turns.at(-1);
    if (parent) parent.within.push(line);
    else if (turn?.[0]?.entry.trace_id === entry.trace_id) turn.push(line);
    else turns.push([line]);
    if (entry.kind === "run") runs.set(entry.run_id, parent && entry.depth > MAX_DEPTH ? parent : line);
  }
  return turns;
}

export function Conversation({ session, landing }: Props): ReactNode {
  const scope = [session.id, landing?.trace, landing?.span, landing?.sought].join(" ");
  return (
    <KeptScope value={scope}>
      <Turns key={scope} session={session} landing={landing} />
    </KeptScope>
  );
}

// A link to a later turn than this leaves out all but a few before it.
const NEAR_TURNS = 30;
const TURNS_BEFORE = 3;

function Turns({ session, landing }: Props): ReactNode {
  const traces = useMemo(() => session.traces.map((trace) => trace.trace_id), [session.traces]);
  const wanted = landing ? traces.indexOf(landing.trace) : -1;
  const [first, setFirst] = useKept("first", wanted > NEAR_TURNS ? wanted - TURNS_BEFORE : 0);
  const list = useList(
    "/api/v1/sessions/{id}/conversation",
    { path: { id: session.name }, query: { limit: 200, from_trace: first > 0 ? traces[first] : undefined } },
    { version: session.updated, keep: true },
  );
  const { data: entries, hasNextPage, isFetching, isError, fetchNextPage } = list;
  const record = useRecord(session);
  const turns = useMemo(() => turnsOf(entries ?? []), [entries]);
  const findings = useMemo(() => findingsByEntry(entries ?? [], record), [entries, record]);
  const landed = landing && entries && landingEntry(entries, landing, !hasNextPage);
  const looking = wanted >= 0 && !landed && hasNextPage;
  useEffect(() => {
    if (looking && !isFetching && !isError) void fetchNextPage();
  }, [looking, isFetching, isError, fetchNextPage]);
  return (
    <section className="stack" aria-label="Conversation">
      {landing && entries && !landed && !looking && <Elsewhere landing={landing} />}
      {first > 0 && (
        <button className="button" onClick={() => setFirst(Math.max(0, first - NEAR_TURNS))}>
          Show more of {plural(first, "earlier turn")}
        </button>
      )}
      <Loaded query={list} empty={<Empty title="Nothing was said yet" />}>
        {() => (
          <ReadingContext value={{ session, landing, landed, findings }}>
            {turns.map((turn, i) => (
              <Turn key={i} lines={turn} number={traces.indexOf(turn[0]?.entry.trace_id ?? "") + 1} />
            ))}
          </ReadingContext>
        )}
      </Loaded>
      <More list={list} />
    </section>
  );
}

/** A span has more than the conversation shows of it, such as a framework's template around a request. */
function Elsewhere({ landing: { trace, span, sought } }: { landing: Landing }): ReactNode {
  const mark = useParams().getAll("mark");
  return (
    <Notice>
      {sought ? "The words are in a part of a span that the conversation leaves out." : "The conversation leaves this step out."}{" "}
      <Link href={href(`/traces/${encodeURIComponent(trace)}`, { span, mark })}>Open the span</Link>
    </Notice>
  );
}

function Turn({ lines, number }: { lines: Line[]; number: number }): ReactNode {
  const { entry } = lines[0] as Line;
  const turns = useReading().session.traces.length;
  return (
    <div className="card turn">
      <header className="muted small">
        {turns > 1 && number > 0 && <b>{`Turn ${count(number)} of ${count(turns)}`}</b>}
        {dateTime(entry.time)}
        <Link className="push" href={traceHref(entry.trace_id)}>
          Open the trace
        </Link>
      </header>
      <Lines lines={lines} />
    </div>
  );
}

function Lines({ lines }: { lines: Line[] }): ReactNode {
  const scope = use(KeptScope);
  return lines.map((line, i) => {
    const key = `${i} ${line.entry.kind} ${line.entry.trace_id} ${line.entry.span_id}`;
    return (
      <KeptScope key={key} value={`${scope} ${key}`}>
        <Step line={line} />
      </KeptScope>
    );
  });
}

/** An entry with its findings. */
function Step({ line }: { line: Line }): ReactNode {
  const { entry } = line;
  const { session, landing, landed, findings } = useReading();
  const isLanding = entry === landed;
  const element = useLandOn(isLanding);
  const sought = isLanding ? landing?.sought : undefined;
  return (
    <div ref={element} className="step" aria-current={isLanding ? "location" : undefined} tabIndex={isLanding ? -1 : undefined}>
      {landing && sought && !entryHolds(sought, entry) && <Elsewhere landing={landing} />}
      <Sought value={sought}>
        {entry.kind === "run" ? <Run line={line} /> : <EntryBody entry={entry} session={session.name} open={isLanding} />}
      </Sought>
      {findings.get(entry)?.map((finding) => (
        <StepFinding key={finding.id} finding={finding} record={session.analysis.record_id ?? ""} />
      ))}
    </div>
  );
}

function Run({ line: { entry, within } }: { line: Line }): ReactNode {
  const color = agentColor(useReading().session, entry.agent);
  const summary = (
    <>
      <Swatch color={color} />
      <b className="clip">{entry.agent}</b>
      <Outcome status={entry.status} />
      <span className="push muted small number">{duration(entry.duration_ms ?? 0)}</span>
    </>
  );
  return (
    <div style={{ "--run": color } as object} className="run">
      <Fold open summary={summary}>
        <Lines lines={within} />
        <EntryError entry={entry} />
      </Fold>
    </div>
  );
}
