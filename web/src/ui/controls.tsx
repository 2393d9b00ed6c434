import { Check, ChevronDown, Copy, Search, type LucideIcon } from "lucide-react";
import { useEffect, useEffectEvent, useState, type ComponentProps, type KeyboardEvent, type ReactNode } from "react";
import { clip, sentence } from "../lib/format";
import { focusRow } from "../lib/keys";

export function IconButton({ icon: Icon, label, ...rest }: { icon: LucideIcon; label: string } & ComponentProps<"button">): ReactNode {
  return (
    <button type="button" className="button quiet icon" aria-label={label} title={label} {...rest}>
      <Icon />
    </button>
  );
}

export function CopyButton({ text, label = "Copy" }: { text: string; label?: string }): ReactNode {
  const [copied, setCopied] = useState(false);
  // Browsers keep the clipboard from pages that came over plain HTTP from another machine.
  if (!isSecureContext) return null;
  return (
    <IconButton
      icon={copied ? Check : Copy}
      label={label}
      onClick={() => void navigator.clipboard.writeText(text).then(() => setCopied(true))}
      onBlur={() => setCopied(false)}
    />
  );
}

export function Toggle({ on, onChange, children }: { on: boolean; onChange: (on: boolean) => void; children: ReactNode }): ReactNode {
  return (
    <button type="button" className="chip" aria-pressed={on} onClick={() => onChange(!on)}>
      {children}
    </button>
  );
}

interface SelectProps {
  label: string;
  value: string;
  /** Values, or pairs of a value and its text. */
  options: readonly (string | readonly [string, string])[];
  /** The text for the empty value. With null, one of the options is always chosen. */
  none?: string | null;
  onChange: (value: string) => void;
}

/** In a closed menu, a browser would choose each option that these keys pass. They open it instead. */
export function openOnArrows(event: KeyboardEvent<HTMLSelectElement>): void {
  const menu = event.currentTarget;
  if (!/^(Arrow|Page|Home|End)/.test(event.key) || !menu.showPicker) return;
  event.preventDefault();
  menu.showPicker();
}

/** A filter: the browser's own menu, in the shape of a chip. */
export function Select({ label, value, options, none = "Any", onChange }: SelectProps): ReactNode {
  const texts = new Map(options.map((option) => (typeof option === "string" ? [option, option] : option)));
  if (value && !texts.has(value)) texts.set(value, value);
  return (
    <span className={value ? "chip set" : "chip"}>
      <select aria-label={label} value={value} onKeyDown={openOnArrows} onChange={(event) => onChange(event.target.value)}>
        {none !== null && <option value="">{none}</option>}
        {[...texts].map(([option, text]) => (
          <option key={option} value={option}>
            {clip(text, 80)}
          </option>
        ))}
      </select>
      <span className="clip" aria-hidden>
        {label}
        {value && <b>: {texts.get(value)}</b>}
      </span>
      <ChevronDown />
    </span>
  );
}

interface TabsProps<T> {
  label: string;
  value: T;
  options: readonly T[];
  text?: (option: T) => ReactNode;
  onChange: (value: T) => void;
}

export function Tabs<T extends string>({ label, value, options, text = sentence, onChange }: TabsProps<T>): ReactNode {
  return (
    <div className="tabs" role="group" aria-label={label}>
      {options.map((option) => (
        <button key={option} type="button" aria-pressed={option === value} onClick={() => onChange(option)}>
          {text(option)}
        </button>
      ))}
    </div>
  );
}

/** Reports its text once typing pauses, or on Enter. The down arrow leads to the rows. */
export function SearchBox({
  label,
  value,
  onChange,
  autoFocus,
}: {
  label: string;
  value: string;
  onChange: (text: string) => void;
  autoFocus?: boolean;
}): ReactNode {
  const [draft, setDraft] = useState<string>();
  const commit = (): void => {
    if (draft !== undefined) onChange(draft);
    setDraft(undefined);
  };
  const onPause = useEffectEvent(commit);
  useEffect(() => {
    const timer = setTimeout(() => onPause(), 250);
    return () => clearTimeout(timer);
  }, [draft]);
  return (
    <span className="search-box">
      <Search />
      <input
        type="search"
        aria-label={label}
        placeholder={label}
        autoFocus={autoFocus}
        value={draft ?? value}
        onChange={(event) => setDraft(event.target.value)}
        onKeyDown={(event) => {
          if (event.nativeEvent.isComposing) return;
          if (event.key === "Enter") commit();
          else if (event.key === "ArrowDown" && focusRow(1)) event.preventDefault();
        }}
      />
    </span>
  );
}
