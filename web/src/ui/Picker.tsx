import { Check, Minus } from "lucide-react";
import { useEffect, useId, useState, type KeyboardEvent, type ReactNode } from "react";
import { count } from "../lib/format";
import { Dialog } from "./Dialog";
import "./picker.css";

const MAX_SHOWN = 100;

export interface Option {
  /** What is shown, and what typing looks in. */
  text: string;
  icon?: ReactNode;
  hint?: ReactNode;
  checked?: boolean | "mixed";
  pick: () => void;
}

interface Props {
  title: string;
  /** The name of the field. */
  field: string;
  options: Option[];
  /** More options for what was typed, unless one has just that text. They come last. */
  others?: (typed: string) => Option[];
  maxLength?: number;
  onType?: (typed: string) => void;
  onClose: () => void;
}

/** A menu in a dialog. Typing narrows it and the arrows move in it; nothing happens before Enter or a click, which also close it. */
export function Picker({ title, field, options, others, maxLength, onType, onClose }: Props): ReactNode {
  const id = useId();
  const [typed, setTyped] = useState("");
  const [moved, setMoved] = useState(0);
  const found = matching(options, typed.trim());
  const isNew = typed.trim() && !options.some((option) => option.text === typed.trim());
  const shown = [...found.slice(0, MAX_SHOWN), ...((isNew && others?.(typed.trim())) || [])];
  const at = Math.min(moved, shown.length - 1);
  useEffect(() => void document.getElementById(`${id}-${at}`)?.scrollIntoView({ block: "nearest" }), [id, at]);

  const pick = (option?: Option): void => {
    if (!option) return;
    onClose();
    option.pick();
  };
  const onKeyDown = (event: KeyboardEvent): void => {
    if (event.nativeEvent.isComposing) return;
    if (event.key === "ArrowDown") setMoved(at + 1 < shown.length ? at + 1 : 0);
    else if (event.key === "ArrowUp") setMoved(at > 0 ? at - 1 : Math.max(0, shown.length - 1));
    else if (event.key === "Enter") pick(shown[at]);
    else return;
    event.preventDefault();
  };
  return (
    <Dialog title={title} className="picker-dialog" onClose={onClose}>
      <input
        role="combobox"
        aria-label={field}
        aria-controls={id}
        aria-expanded={shown.length > 0}
        aria-activedescendant={at < 0 ? undefined : `${id}-${at}`}
        placeholder={field}
        autoComplete="off"
        maxLength={maxLength}
        value={typed}
        onKeyDown={onKeyDown}
        onChange={(event) => {
          setTyped(event.target.value);
          setMoved(0);
          onType?.(event.target.value.trim());
        }}
      />
      <div className="picker" id={id} role="listbox" aria-label={title} tabIndex={-1} hidden={shown.length === 0}>
        {shown.map((option, i) => (
          <div
            key={i}
            id={`${id}-${i}`}
            className="row"
            role="option"
            aria-selected={i === at}
            aria-checked={option.checked === true || undefined}
            onMouseMove={() => setMoved(i)}
            onClick={() => pick(option)}
          >
            {option.icon}
            <span className="clip">{option.text}</span>
            <span className="row push muted small">
              {option.hint}
              {option.checked === "mixed" ? <Minus role="img" aria-label="Some" /> : option.checked && <Check />}
            </span>
          </div>
        ))}
      </div>
      {shown.length === 0 && typed && <p className="muted">Nothing matches.</p>}
      {found.length > MAX_SHOWN && <p className="muted small">Type to find one of {count(found.length - MAX_SHOWN)} more.</p>}
    </Dialog>
  );
}

/** The options that have every typed word: first one that is just that, then those that start so. */
function matching(options: Option[], typed: string): Option[] {
  const wanted = typed.toLowerCase();
  const rank = ({ text }: Option): number => Number(text === typed) + Number(text.toLowerCase().startsWith(wanted));
  return options
    .filter(({ text }) => wanted.split(/\s+/).every((word) => text.toLowerCase().includes(word)))
    .sort((a, b) => rank(b) - rank(a));
}
