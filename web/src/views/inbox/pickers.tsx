import type { ReactNode } from "react";
import { useAuth } from "../../app/auth";
import { Picker, type Option } from "../../ui/Picker";
import type { Change } from "./edits";
import { StatusIcon } from "./marks";
import { useOverview, type Session } from "./overview";
import { sessionCount, type Target } from "./useChanges";

interface Props {
  target: Target;
  onPick: (change: Change) => void;
  onClose: () => void;
}

const titled = (title: string, { count }: Target): string => (count > 1 ? `${title}: ${sessionCount(count)}` : title);

/** Whether all of the sessions have something, or some. Nothing is known of those that have not loaded. */
function held({ sessions, count }: Target, has: (session: Session) => boolean): Option["checked"] {
  return sessions.some(has) && ((sessions.length === count && sessions.every(has)) || "mixed");
}

export function StatusPicker({ target, onPick, onClose }: Props): ReactNode {
  const options = useOverview().statuses.map((status) => ({
    text: status.name,
    icon: <StatusIcon of={status} />,
    hint: status.category === "closed" && "closed",
    checked: held(target, (session) => session.status === status.id),
    pick: () => onPick({ status: status.id }),
  }));
  return <Picker title={titled("Set status", target)} field="Find a status" options={options} onClose={onClose} />;
}

export function LabelPicker({ target, onPick, onClose }: Props): ReactNode {
  const labels = new Set([...target.sessions.flatMap((session) => session.labels), ...useOverview().labels]);
  const add = (text: string, hint: string): Option => ({ text, hint, pick: () => onPick({ add_labels: [text] }) });
  const remove = (text: string): Option => ({ text, hint: "remove", pick: () => onPick({ remove_labels: [text] }) });
  const options = [...labels].flatMap((label) => {
    const checked = held(target, (session) => session.labels.includes(label));
    if (checked === true) return { ...remove(label), checked };
    return checked || target.matching ? [{ ...add(label, "add to all"), checked }, remove(label)] : add(label, "");
  });
  const others = (typed: string): Option[] => [add(typed, "new label")];
  return (
    <Picker
      title={titled("Labels", target)}
      field="Find or add a label"
      options={options}
      others={others}
      maxLength={100}
      onClose={onClose}
    />
  );
}

export function AssigneePicker({ target, onPick, onClose }: Props): ReactNode {
  const me = useAuth().caller.name;
  const people = new Set([me, ...target.sessions.map((session) => session.assignee), ...useOverview().assignees].filter(Boolean));
  const assign = (assignee: string, hint?: string): Option => ({
    text: assignee || "Nobody",
    hint,
    checked: held(target, (session) => session.assignee === assignee),
    pick: () => onPick({ assignee }),
  });
  const options = [...[...people].map((name) => assign(name, name === me ? "you" : "")), assign("")];
  const others = (typed: string): Option[] => [assign(typed, "new")];
  return (
    <Picker
      title={titled("Assign", target)}
      field="Find or add a person"
      options={options}
      others={others}
      maxLength={200}
      onClose={onClose}
    />
  );
}
