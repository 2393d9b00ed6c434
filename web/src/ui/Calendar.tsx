import { ChevronLeft, ChevronRight } from "lucide-react";
import { useState, type KeyboardEvent, type ReactNode } from "react";
import { flushSync } from "react-dom";
import { midnight, monthOf, wallText, type WallTime } from "../lib/ranges";
import { IconButton } from "./controls";

const weekday = new Intl.DateTimeFormat(undefined, { weekday: "narrow", timeZone: "UTC" });
const moves: Record<string, number> = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -7, ArrowDown: 7 };

interface Props {
  /** The ends of what is marked. Either may be empty, and to is exclusive. */
  from: WallTime;
  to: WallTime;
  today: WallTime;
  onChange: (from: WallTime, to: WallTime) => void;
}

/** A month's days. One click takes a day, a second all up to there, and the month's name takes the month. */
export function Calendar({ from, to, today, onChange }: Props): ReactNode {
  const [focused, setFocused] = useState(midnight(from || to || today));
  const [anchor, setAnchor] = useState("");
  const month = monthOf(focused);
  const sinceMonday = (new Date(`${month}Z`).getUTCDay() + 6) % 7;
  const days = Array.from({ length: 42 }, (_, i) => midnight(month, { days: i - sinceMonday }));

  const pick = (day: WallTime): void => {
    const [first = day, last = day] = [anchor || day, day].sort();
    onChange(first, midnight(last, { days: 1 }));
    setAnchor(anchor ? "" : day);
    setFocused(day);
  };
  const pickMonth = (): void => {
    onChange(month, monthOf(month, 1));
    setAnchor("");
  };
  const move = (event: KeyboardEvent<HTMLElement>): void => {
    const step = moves[event.key];
    if (!step) return;
    event.preventDefault();
    flushSync(() => setFocused(midnight(focused, { days: step })));
    event.currentTarget.querySelector<HTMLElement>("[tabindex='0']")?.focus();
  };
  const isMarked = (day: WallTime): boolean => !!(from || to) && midnight(day, { days: 1 }) > from && (to ? day < to : day <= today);
  return (
    <div className="calendar">
      <div className="row">
        <IconButton icon={ChevronLeft} label="Month before" onClick={() => setFocused(monthOf(month, -1))} />
        <button type="button" className="button quiet" title="Choose the whole month" onClick={pickMonth}>
          {wallText(month, "month")}
        </button>
        <IconButton icon={ChevronRight} label="Month after" onClick={() => setFocused(monthOf(month, 1))} />
      </div>
      <div role="group" aria-label="Days" onKeyDown={move}>
        {days.slice(0, 7).map((day) => (
          <span key={day} className="muted small" aria-hidden>
            {weekday.format(new Date(`${day}Z`))}
          </span>
        ))}
        {days.map((day) =>
          monthOf(day) === month ? (
            <button
              key={day}
              type="button"
              tabIndex={day === focused ? 0 : -1}
              aria-label={wallText(day, "day")}
              aria-pressed={isMarked(day)}
              aria-current={day === midnight(today) ? "date" : undefined}
              onClick={() => pick(day)}
            >
              {Number(day.slice(8, 10))}
            </button>
          ) : (
            <i key={day} />
          ),
        )}
      </div>
    </div>
  );
}
