import { Bookmark, Bot, Bug, FolderOpen, HeartPulse, Inbox, Search, Server, Wrench, type LucideIcon } from "lucide-react";
import { useState, type ReactNode } from "react";
import { useGet } from "../api/hooks";
import { href, navigate, problemHref, sessionHref, traceHref } from "../lib/url";
import { Picker, type Option } from "../ui/Picker";
import { useSessionOptions } from "../ui/SessionChoice";
import { useOverview } from "../views/inbox/overview";
import { viewHref } from "../views/inbox/query";
import { useAuth, useCan } from "./auth";
import { menuOf } from "./pages";
import { useWorkspaces } from "./workspaces";

interface Props {
  actions: { icon: LucideIcon; label: string; act: () => void }[];
  onClose: () => void;
}

const link = (Icon: LucideIcon, text: string, address: string, hint?: ReactNode): Option => ({
  text,
  icon: <Icon />,
  hint: <span className="number">{hint}</span>,
  pick: () => navigate(address),
});

/** Goes to a page, or to anything that has a name. */
export function Palette({ actions, onClose }: Props): ReactNode {
  const [typed, setTyped] = useState("");
  const { role, workspace } = useAuth().caller;
  const canRead = useCan("read");
  const values = useGet("/api/v1/filters", {}).data;
  const problems = useGet("/api/v1/problems", { query: { limit: 1000 } }, { enabled: canRead }).data?.items ?? [];
  const sessions = useSessionOptions(typed, (session) => navigate(sessionHref(session.name)), 6);
  const sessionsWith = (Icon: LucideIcon, filter: string, names: string[] = []): Option[] =>
    names.map((name) => link(Icon, name, href("/sessions", { state: "all", [filter]: name }), `Sessions of the ${filter}`));

  const commands: Option[] = [
    ...menuOf(role).map(({ icon, label, path, letter }) => link(icon, label, href(path), <kbd>g {letter}</kbd>)),
    ...useOverview().views.map((view) => link(Bookmark, view.name, viewHref(view), "View")),
    ...actions.map(({ icon: Icon, label, act }) => ({ text: label, icon: <Icon />, pick: act })),
    ...useWorkspaces()
      .filter((name) => name !== workspace)
      .map((name) => link(FolderOpen, `Switch to ${name}`, href("/", { workspace: name }), "Workspace")),
  ];
  const named = [
    ...sessionsWith(Server, "service", values?.services),
    ...sessionsWith(Bot, "agent", values?.agents),
    ...sessionsWith(Wrench, "tool", values?.tools),
    ...problems.map(({ id, title, service }) => link(Bug, title, problemHref(id), service)),
  ];
  // What comes from the server is last, so that its arrival does not change what Enter does.
  const others = (text: string): Option[] => [
    ...(/^[0-9a-f]{32}$/.test(text) ? [link(Search, "Open the trace with this id", traceHref(text))] : []),
    link(Inbox, `Sessions that match “${text}”`, href("/sessions", { state: "all", q: text })),
    ...(canRead
      ? [
          link(Search, `Search for “${text}”`, href("/search", { q: text })),
          link(HeartPulse, `Ask Heart “${text}”`, href("/heart", { q: text })),
        ]
      : []),
    ...sessions.map((session) => ({ ...session, icon: <Inbox /> })),
  ];
  return (
    <Picker
      title="Command palette"
      field="A page, session, problem, agent or tool"
      options={typed.trim() ? [...commands, ...named] : commands}
      others={others}
      onType={setTyped}
      onClose={onClose}
    />
  );
}
