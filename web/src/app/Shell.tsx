import { useMutation } from "@tanstack/react-query";
import { ChevronsUpDown, Command, Keyboard, LogOut, Moon, Sun } from "lucide-react";
import { Fragment, useEffect, useState, type ReactNode } from "react";
import { Link } from "wouter";
import { usePathname } from "wouter/use-browser-location";
import { api } from "../api/client";
import { forgetDrafts } from "../lib/drafts";
import { sentence } from "../lib/format";
import { focusRow, useKeys } from "../lib/keys";
import { setTheme, useTheme } from "../lib/theme";
import { currentWorkspace, href, navigate } from "../lib/url";
import { IconButton, openOnArrows } from "../ui/controls";
import { Dialog } from "../ui/Dialog";
import { InboxViews } from "../views/inbox/views";
import { useAuth } from "./auth";
import logo from "./logo.svg";
import { groups, menuOf } from "./pages";
import { Palette } from "./Palette";
import { useIsDemo, useWorkspaces } from "./workspaces";
import "./shell.css";

const MOD = /Mac|iPhone|iPad/.test(navigator.userAgent) ? "⌘" : "Ctrl";

const shortcuts = [
  [`${MOD} k`, "Go to a page, a session or a problem"],
  ["/", "Find in this view, or search"],
  ["j k", "Next and previous row, or session"],
  ["Enter u", "Open a session, and go back to the list"],
  ["f v p", "Add a filter, open a view, turn the preview on or off"],
  ["x J K *", "Select a session, the next or previous too, or all that match"],
  ["d e ! #", "Done, archive, flag, delete"],
  ["s l a", "Status, label, assignee"],
  ["z", "Undo"],
  ["↑ ↓ ← →", "Move in a trace, fold and unfold"],
  ["Esc", "Select none, or close the side panel"],
];

export function Shell({ children }: { children: ReactNode }): ReactNode {
  const { caller, methods } = useAuth();
  const section = `/${usePathname().split("/")[1]}`;
  const theme = useTheme();
  const [help, setHelp] = useState(false);
  const [palette, setPalette] = useState(false);
  const signOut = useMutation({
    mutationFn: () => api.POST("/api/v1/auth/sign-out"),
    onSuccess: () => {
      forgetDrafts();
      location.assign("/");
    },
  });
  const menu = menuOf(caller.role);
  const isDemo = useIsDemo();
  const other = theme === "dark" ? "light" : "dark";
  const actions = [
    { icon: Keyboard, label: "Keyboard shortcuts", act: () => setHelp(true) },
    { icon: other === "dark" ? Moon : Sun, label: `${sentence(other)} theme`, act: () => setTheme(other) },
    ...(methods.length > 0 ? [{ icon: LogOut, label: "Sign out", act: () => signOut.mutate() }] : []),
  ];

  // On a narrow screen the menu scrolls sideways.
  useEffect(() => {
    document.querySelector("nav [aria-current]")?.scrollIntoView({ block: "nearest", inline: "center" });
  }, [section]);

  useKeys({
    ...Object.fromEntries(menu.map((item) => [`g ${item.letter}`, () => navigate(href(item.path))])),
    j: () => focusRow(1),
    k: () => focusRow(-1),
    "Mod+k": () => setPalette(true),
    "?": () => setHelp(true),
    "/": () => {
      const box = document.querySelector<HTMLElement>("main input[type=search]");
      if (box) box.focus();
      else navigate(href("/search"));
    },
  });

  return (
    <div className="shell">
      <a className="skip button" href="#main">
        Skip to the content
      </a>
      <header className="sidebar">
        <div className="row">
          <Link className="brand" href={href("/")}>
            <img src={logo} alt="" width={22} height={22} />
            Synapsee
          </Link>
          <IconButton icon={Command} label="Command palette" title={`Command palette (${MOD} K)`} onClick={() => setPalette(true)} />
        </div>
        <WorkspaceSwitch section={menu.some((item) => item.path === section) ? section : "/"} />
        <nav aria-label="Views">
          {groups
            .filter((group) => menu.some((item) => item.group === group))
            .map((group) => (
              <div key={group} role="group" aria-label={group}>
                <span className="wide-only" aria-hidden>
                  {group}
                </span>
                {menu
                  .filter((item) => item.group === group)
                  .map((item) => (
                    <Fragment key={item.path}>
                      <Link
                        href={href(item.path)}
                        aria-current={item.path === section || item.also?.includes(section) ? "page" : undefined}
                      >
                        <item.icon />
                        {item.label}
                      </Link>
                      {item.path === "/sessions" && <InboxViews />}
                    </Fragment>
                  ))}
              </div>
            ))}
        </nav>
        <div className="sidebar-foot">
          <span className="muted clip">{caller.name && `${caller.name} · ${caller.role}`}</span>
          {actions.map(({ icon, label, act }, i) => (
            <IconButton key={i} icon={icon} label={label} onClick={act} />
          ))}
        </div>
      </header>
      <main id="main" tabIndex={-1}>
        {isDemo && <p className="demo-note">This is a demo: its runs, people and scores are made up.</p>}
        {children}
      </main>
      {palette && <Palette actions={actions} onClose={() => setPalette(false)} />}
      {help && (
        <Dialog title="Keyboard shortcuts" onClose={() => setHelp(false)}>
          <dl className="facts">
            {[...shortcuts, ...menu.map((item) => [`g ${item.letter}`, item.label])].map(([keys = "", does]) => (
              <div key={keys}>
                <dt className="row">
                  {keys.split(" ").map((key) => (
                    <kbd key={key}>{key}</kbd>
                  ))}
                </dt>
                <dd>{does}</dd>
              </div>
            ))}
          </dl>
        </Dialog>
      )}
    </div>
  );
}

function WorkspaceSwitch({ section }: { section: string }): ReactNode {
  return (
    <div className="workspace">
      <select
        aria-label="Workspace"
        value={currentWorkspace()}
        onKeyDown={openOnArrows}
        onChange={(event) => navigate(href(section, { workspace: event.target.value }))}
      >
        {useWorkspaces().map((name) => (
          <option key={name}>{name}</option>
        ))}
      </select>
      <ChevronsUpDown />
    </div>
  );
}
