import { Inbox, type LucideIcon } from "lucide-react";
import { lazy, type ComponentType } from "react";
import type { Role } from "./auth";

export interface PageEntry {
  path: string;
  view: ComponentType;
  /** The least role that can use the page. */
  role?: Role;
  /** Puts the page in the menu. The letter follows "g" as its shortcut, and also names the paths that count as part of it. */
  menu?: { label: string; icon: LucideIcon; group: (typeof groups)[number]; letter: string; also?: string[] };
}

export const groups = ["Explore", "Measure", "Operate"] as const;

/** Every page, each loaded on first use. A new first segment also goes into sections in web.go. */
export const pages: PageEntry[] = [
  { path: "/", view: lazy(() => import("../views/sessions/Sessions")) },
  { path: "/sessions", view: lazy(() => import("../views/sessions/Sessions")), menu: { label: "Sessions", icon: Inbox, group: "Explore", letter: "s", also: ["/traces"] } },
];
