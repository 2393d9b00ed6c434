import { Bookmark } from "lucide-react";
import { useState, type ReactNode } from "react";
import { Link } from "wouter";
import { usePathname } from "wouter/use-browser-location";
import { api, body, type Schema } from "../../api/client";
import { SLOW, useChange } from "../../api/hooks";
import { useCan } from "../../app/auth";
import { compact } from "../../lib/format";
import { useKeys } from "../../lib/keys";
import { navigate } from "../../lib/url";
import { Confirm } from "../../ui/Dialog";
import { Picker } from "../../ui/Picker";
import { Question } from "../../ui/Question";
import { freeId, useOverview } from "./overview";
import { isSameQuery, useSessionQuery, useCount, viewHref } from "./query";
import "./views.css";

type View = Schema["SavedView"];

/** Each one is counted again and again. The others are a click away. */
const IN_SIDE_BAR = 8;

export function useCurrentView(): View | undefined {
  const { query } = useSessionQuery();
  const { views } = useOverview();
  return usePathname() === "/sessions" ? views.find((view) => isSameQuery(view.query, query)) : undefined;
}

/** The saved views with their counts, for the side bar. */
export function InboxViews(): ReactNode {
  const { views } = useOverview();
  const current = useCurrentView();
  const [picking, setPicking] = useState(false);
  const shown = views.filter((view, i) => i < IN_SIDE_BAR || view === current);
  return (
    <>
      {shown.map((view) => (
        <ViewLink key={view.id} view={view} current={view === current} />
      ))}
      {views.length > shown.length && (
        <button className="view-link muted wide-only" onClick={() => setPicking(true)}>
          {views.length - shown.length} more…
        </button>
      )}
      {picking && <ViewPicker onClose={() => setPicking(false)} />}
    </>
  );
}

function ViewLink({ view, current }: { view: View; current: boolean }): ReactNode {
  const sessions = useCount(view.query, { every: 4 * SLOW });
  return (
    <Link className="view-link wide-only" href={viewHref(view)} title={view.name} aria-current={current || undefined}>
      <span className="clip">{view.name}</span>
      <span className="push number small">{sessions !== undefined && compact(sessions)}</span>
    </Link>
  );
}

function ViewPicker({ onClose }: { onClose: () => void }): ReactNode {
  const current = useCurrentView();
  const options = useOverview().views.map((view) => ({ text: view.name, checked: view === current, pick: () => navigate(viewHref(view)) }));
  return <Picker title="Saved views" field="Find a view" options={options} onClose={onClose} />;
}

/** Opens a saved view, or saves the page's filters as one. */
export function ViewButtons(): ReactNode {
  const { views } = useOverview();
  const current = useCurrentView();
  const { query } = useSessionQuery();
  const mayWrite = useCan("write");
  const [open, setOpen] = useState<"pick" | "save">();
  const close = (): void => setOpen(undefined);
  useKeys(views.length > 0 ? { v: () => setOpen("pick") } : {});
  return (
    <>
      {views.length > 0 && (
        <button className={current ? "chip set" : "chip"} title="Shortcut: v" onClick={() => setOpen("pick")}>
          <Bookmark />
          <span className="clip">{current ? `View: ${current.name}` : "Views"}</span>
        </button>
      )}
      {mayWrite && !current && query !== "state=open" && (
        <button className="button" onClick={() => setOpen("save")}>
          Save view
        </button>
      )}
      {open === "pick" && <ViewPicker onClose={close} />}
      {open === "save" && <SaveView onClose={close} />}
    </>
  );
}

function SaveView({ onClose }: { onClose: () => void }): ReactNode {
  const { query } = useSessionQuery();
  const [namesake, setNamesake] = useState<View>();
  const put = ({ id, name }: Pick<View, "id" | "name">): Promise<void> =>
    api.PUT("/api/v1/inbox/views/{id}", { params: { path: { id } }, body: { name, query } }).then(onClose);
  const replace = useChange(put);
  const save = useChange(async (name: string) => {
    // Read now, since someone else may just have saved one.
    const { views } = await body(api.GET("/api/v1/inbox"));
    const taken = views.find((view) => view.name.toLowerCase() === name.toLowerCase());
    if (taken) setNamesake(taken);
    else await put({ id: freeId(name, views), name });
  });
  return (
    <>
      <Question
        title="Save these filters as a view"
        field="Name"
        input={{ required: true }}
        change={save}
        onAnswer={(name) => save.mutate(name)}
        onClose={onClose}
      >
        <p className="muted">Everyone in the workspace sees it in the side bar.</p>
      </Question>
      {namesake && (
        <Confirm
          title={`Replace the view ${namesake.name}?`}
          action="Replace it"
          change={replace}
          onConfirm={() => replace.mutate(namesake)}
          onClose={() => setNamesake(undefined)}
        >
          <p>The workspace has a view of that name, and its filters would be lost for everyone. Cancel to choose another name.</p>
        </Confirm>
      )}
    </>
  );
}
