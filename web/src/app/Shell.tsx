import { useMutation } from "@tanstack/react-query";
import { ChevronsUpDown, Keyboard, LogOut, Moon, Sun } from "lucide-react";
import { useEffect, useState, type ReactNode } from "react";
import { Link } from "wouter";
import { usePathname } from "wouter/use-browser-location";
import { api } from "../api/client";
import { SLOW, useList } from "../api/hooks";
import { forgetDrafts } from "../lib/drafts";
import { focusRow, useKeys } from "../lib/keys";
import { setTheme, useTheme } from "../lib/theme";
import { currentWorkspace, href, navigate } from "../lib/url";
import { IconButton, openOnArrows } from "../ui/controls";
import { Dialog } from "../ui/Dialog";
import { allows, useAuth } from "./auth";
import logo from "./logo.svg";
import { groups, pages } from "./pages";
import "./shell.css";

const shortcuts = [
  ["/", "Find in this view, or search"],
  ["j k", "Next and previous row"],
  ["x J K", "Select a session, and the next or previous too"],
  ["d e ! #", "Done, archive, flag, delete"],
  ["z", "Undo"],
  ["↑ ↓ ← →", "Move in a trace, fold and unfold"],
  ["Esc", "Close the side panel"],
];

export function Shell({ children }: { children: ReactNode }): ReactNode {
  const { caller, methods } = useAuth();
  const section = `/${usePathname().split("/")[1]}`;
  const theme = useTheme();
  const [help, setHelp] = useState(false);
  const signOut = useMutation({
    mutationFn: () => api.POST("/api/v1/auth/sign-out"),
    onSuccess: () => {
      forgetDrafts();
      location.assign("/");
    },
  });
  const menu = pages.flatMap((page) => (page.menu && allows(caller.role, page.role) ? [{ ...page.menu, path: page.path }] : []));

  // On a narrow screen the menu scrolls sideways.
  useEffect(() => {
    document.querySelector("nav [aria-current]")?.scrollIntoView({ block: "nearest", inline: "center" });
  }, [section]);

  useKeys({
    ...Object.fromEntries(menu.map((item) => [`g ${item.letter}`, () => navigate(href(item.path))])),
    j: () => focusRow(1),
    k: () => focusRow(-1),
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
        <Link className="brand" href={href("/")}>
          <img src={logo} alt="" width={22} height={22} />
          Synapsee
        </Link>
        <WorkspaceSwitch section={menu.some((item) => item.path === section) ? section : "/"} />
        <nav aria-label="Views">
          {groups.map((group) => (
            <div key={group} role="group" aria-label={group}>
              {menu
                .filter((item) => item.group === group)
                .map((item) => (
                  <Link
                    key={item.path}
                    href={href(item.path)}
                    aria-current={item.path === section || item.also?.includes(section) ? "page" : undefined}
                  >
                    <item.icon />
                    {item.label}
                  </Link>
                ))}
            </div>
          ))}
        </nav>
        <div className="sidebar-foot">
          <span className="muted clip">{caller.name && `${caller.name} · ${caller.role}`}</span>
          <IconButton icon={Keyboard} label="Keyboard shortcuts" onClick={() => setHelp(true)} />
          <IconButton
            icon={theme === "dark" ? Sun : Moon}
            label={theme === "dark" ? "Light theme" : "Dark theme"}
            onClick={() => setTheme(theme === "dark" ? "light" : "dark")}
          />
          {methods.length > 0 && <IconButton icon={LogOut} label="Sign out" onClick={() => signOut.mutate()} />}
        </div>
      </header>
      <main id="main" tabIndex={-1}>
        {children}
      </main>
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
  const { caller, workspaces } = useAuth();
  const withData = useList("/api/v1/workspaces", { query: { limit: 1000 } }, { every: SLOW }).data ?? [];
  const names = new Set([
    currentWorkspace(),
    ...workspaces.map((grant) => grant.workspace),
    ...withData.map((workspace) => workspace.name),
  ]);
  if (caller.any_workspace) names.add("default");
  names.delete("*");
  return (
    <div className="workspace">
      <select
        aria-label="Workspace"
        value={currentWorkspace()}
        onKeyDown={openOnArrows}
        onChange={(event) => navigate(href(section, { workspace: event.target.value }))}
      >
        {[...names].sort().map((name) => (
          <option key={name}>{name}</option>
        ))}
      </select>
      <ChevronsUpDown />
    </div>
  );
}
