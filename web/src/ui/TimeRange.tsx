import { CalendarDays } from "lucide-react";
import { useState, type ReactNode } from "react";
import { useNow } from "../lib/now";
import { endsOf, localZone, midnight, monthOf, orRange, rangeOf, ranges, rangeText, stamp, timeOf, wallTime, zoneOf } from "../lib/ranges";
import type { Ends, RangeId, WallTime, Zone } from "../lib/ranges";
import { setParams, useParams } from "../lib/url";
import { Calendar } from "./Calendar";
import { Tabs } from "./controls";
import { Dialog } from "./Dialog";
import { Form } from "./Form";
import { Notice } from "./states";
import "./time-range.css";

const moment = new Intl.DateTimeFormat(undefined, {
  month: "short",
  day: "numeric",
  hour: "numeric",
  minute: "2-digit",
  timeZoneName: "short",
});

/** The date picker, which keeps its range in the URL. A page with a fallback shows that range in place of all time. */
export function TimeRange({ fallback }: { fallback?: RangeId }): ReactNode {
  const params = orRange(useParams(), fallback);
  const [open, setOpen] = useState(false);
  const ends = endsOf(params, useNow());
  const zone = zoneOf(params);
  const relative = rangeOf(params);
  const isSet = (ends.from ?? ends.to) !== undefined;
  return (
    <>
      <button className={isSet ? "chip set time-chip" : "chip"} aria-haspopup="dialog" onClick={() => setOpen(true)}>
        <CalendarDays />
        <span className="unseen">Time: </span>
        <b>{relative?.text ?? rangeText(ends, zone)}</b>
        {isSet && <span>{relative ? ` since ${moment.format(ends.from)}` : ` ${zone}`}</span>}
      </button>
      {open && <Choice given={ends} givenZone={zone} relative={relative?.id} bounded={!!fallback} onClose={() => setOpen(false)} />}
    </>
  );
}

interface ChoiceProps {
  given: Ends;
  givenZone: Zone;
  relative?: string;
  bounded: boolean;
  onClose: () => void;
}

function Choice({ given, givenZone, relative, bounded, onClose }: ChoiceProps): ReactNode {
  const [zone, setZone] = useState(givenZone);
  const shown = (time?: number): WallTime => (time === undefined ? "" : wallTime(time, givenZone));
  const [[from, to], setEnds] = useState<[WallTime, WallTime]>([shown(given.from), shown(given.to)]);
  const today = wallTime(useNow(), zone);
  const backwards = !!from && !!to && to <= from;

  const choose = (chosen: { range?: string; from?: string; to?: string }): void => {
    setParams({ range: "", from: "", to: "", ...chosen });
    onClose();
  };
  const between = (start: WallTime, end: WallTime): void =>
    choose({ from: start && stamp(timeOf(start, zone), zone), to: end && stamp(timeOf(end, zone), zone) });
  const periods: [string, WallTime, WallTime][] = [
    ["Today", midnight(today), midnight(today, { days: 1 })],
    ["This month", monthOf(today), monthOf(today, 1)],
    ["Last month", monthOf(today, -1), monthOf(today)],
  ];
  if (!bounded) periods.push(["All time", "", ""]);
  const field = { type: "datetime-local", min: "1970-01-01T00:00", max: "9998-12-31T00:00" };
  return (
    <Dialog title="Time range" onClose={onClose}>
      <div className="time-range">
        <div role="group" aria-label="Common ranges">
          {ranges.map(({ id, text }, i) => (
            <button key={id} data-autofocus={i === 0 || undefined} aria-pressed={id === relative} onClick={() => choose({ range: id })}>
              {text}
            </button>
          ))}
          {periods.map(([text, start, end]) => (
            <button key={text} aria-pressed={!relative && start === from && end === to} onClick={() => between(start, end)}>
              {text}
            </button>
          ))}
        </div>
        <Calendar from={from} to={to} today={today} onChange={(...chosen) => setEnds(chosen)} />
      </div>
      <Form name="Between two times" onSubmit={() => !backwards && between(from, to)}>
        <div className="time-ends">
          <label className="field">
            From
            <input {...field} required={bounded} value={from} onChange={({ target }) => setEnds([target.value, to])} />
          </label>
          <label className="field">
            To
            <input {...field} value={to} onChange={({ target }) => setEnds([from, target.value])} />
          </label>
        </div>
        {backwards && <Notice tone="bad">To must be after From.</Notice>}
        <div className="row wrap">
          {localZone === "UTC" ? (
            <span className="muted">Times are in UTC.</span>
          ) : (
            <Tabs label="Time zone" value={zone} options={[localZone, "UTC"]} text={String} onChange={setZone} />
          )}
          <button className="button primary push">Apply</button>
        </div>
      </Form>
    </Dialog>
  );
}
