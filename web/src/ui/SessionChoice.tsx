import { ChevronDown } from "lucide-react";
import { useState, type ReactNode } from "react";
import type { Schema } from "../api/client";
import { useGet } from "../api/hooks";
import { useCan } from "../app/auth";
import { useSettled } from "../lib/settled";
import { Time } from "./marks";
import { Picker, type Option } from "./Picker";

/** Options for the latest sessions that have what was typed in their name, id or request. */
export function useSessionOptions(typed: string, pick: (session: Schema["Session"]) => void, limit: number): Option[] {
  const q = useSettled(typed.trim(), 150);
  const found = useGet("/api/v1/sessions", { query: { q, limit } }).data?.items ?? [];
  // Enter must not take what was found for earlier text.
  if (q !== typed.trim()) return [];
  return found.map((session) => ({
    text: session.title || session.name,
    hint: (
      <span className="number">
        {session.title && <span className="wide-only">{session.name} · </span>}
        <Time at={session.start} />
      </span>
    ),
    pick: () => pick(session),
  }));
}

interface Props {
  label: string;
  /** A session's name or id, or the id of its record. */
  value: string;
  onChange: (name: string) => void;
}

/** A chip that finds one of all the workspace's sessions. */
export function SessionChoice({ label, value, onChange }: Props): ReactNode {
  const [open, setOpen] = useState(false);
  const isRecord = useCan("read") && /^[0-9a-f]{16}$/.test(value);
  const record = useGet("/api/v1/records/{id}", { path: { id: value } }, { enabled: isRecord }).data;
  const id = record?.session_id ?? value;
  const session = useGet("/api/v1/names", { query: { session: [id] } }, { enabled: !!id }).data?.items[0];
  return (
    <>
      <button className={value ? "chip set" : "chip"} aria-haspopup="dialog" onClick={() => setOpen(true)}>
        <span className="clip">
          {label}
          {value && <b>: {session?.name ?? value}</b>}
        </span>
        <ChevronDown />
      </button>
      {open && <Finder label={label} value={value} onChange={onChange} onClose={() => setOpen(false)} />}
    </>
  );
}

function Finder({ label, value, onChange, onClose }: Props & { onClose: () => void }): ReactNode {
  const [typed, setTyped] = useState("");
  const found = useSessionOptions(typed, (session) => onChange(session.name), 50);
  const none = value ? [{ text: "None", pick: () => onChange("") }] : [];
  return (
    <Picker
      title={label}
      field="A session's request, name or id"
      options={typed.trim() ? [] : [...none, ...found]}
      others={() => found}
      onType={setTyped}
      onClose={onClose}
    />
  );
}
