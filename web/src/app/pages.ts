import {
  Activity,
  Bell,
  Bug,
  GitCompareArrows,
  TrendingUp,
  Bot,
  FlaskConical,
  GraduationCap,
  Coins,
  Database,
  HeartPulse,
  Inbox,
  LayoutDashboard,
  ListChecks,
  Plug,
  Search,
  Settings,
  SquareTerminal,
  ThumbsUp,
  Waypoints,
  Wrench,
  type LucideIcon,
} from "lucide-react";
import type { ComponentType } from "react";
import { allows, type Role } from "./auth";
import { lazy } from "./lazy";

export interface PageEntry {
  path: string;
  view: ComponentType;
  /** The least role that can use the page. */
  role?: Role;
  /** Puts the page in the menu. Its shortcut is "g", then the letter. The paths in also count as part of it. */
  menu?: { label: string; icon: LucideIcon; group: (typeof groups)[number]; letter: string; also?: string[] };
}

/** What people come to do. */
export const groups = ["Triage", "Measure", "Improve", "Explore", "Operate"] as const;

/** Every page, each loaded on first use. A new first segment also goes into sections in web.go. */
export const pages: PageEntry[] = [
  {
    path: "/",
    view: lazy(() => import("../views/overview/Overview")),
    menu: { label: "Overview", icon: LayoutDashboard, group: "Triage", letter: "d" },
  },
  {
    path: "/sessions",
    view: lazy(() => import("../views/sessions/Sessions")),
    menu: { label: "Sessions", icon: Inbox, group: "Triage", letter: "s", also: ["/traces", "/records"] },
  },
  { path: "/sessions/:id", view: lazy(() => import("../views/session/Session")) },
  { path: "/records/:id", view: lazy(() => import("../views/record/Record")), role: "read" },
  { path: "/traces/:id", view: lazy(() => import("../views/trace/Trace")) },
  {
    path: "/problems",
    view: lazy(() => import("../views/problems/Problems")),
    role: "read",
    menu: { label: "Problems", icon: Bug, group: "Triage", letter: "p" },
  },
  { path: "/problems/:id", view: lazy(() => import("../views/problems/Problem")), role: "read" },
  {
    path: "/search",
    view: lazy(() => import("../views/search/Search")),
    role: "read",
    menu: { label: "Search", icon: Search, group: "Triage", letter: "f" },
  },
  {
    path: "/heart",
    view: lazy(() => import("../views/heart/Heart")),
    role: "read",
    menu: { label: "Heart", icon: HeartPulse, group: "Triage", letter: "h" },
  },
  { path: "/heart/:id", view: lazy(() => import("../views/heart/Heart")), role: "read" },
  {
    path: "/trends",
    view: lazy(() => import("../views/problems/Trends")),
    role: "read",
    menu: { label: "Trends", icon: TrendingUp, group: "Measure", letter: "r" },
  },
  {
    path: "/scores",
    view: lazy(() => import("../views/scores/Scores")),
    menu: { label: "Scores", icon: ThumbsUp, group: "Measure", letter: "m" },
  },
  {
    path: "/agents",
    view: lazy(() => import("../views/stats/Agents")),
    menu: { label: "Agents", icon: Bot, group: "Measure", letter: "a" },
  },
  {
    path: "/tools",
    view: lazy(() => import("../views/stats/Tools")),
    menu: { label: "Tools", icon: Wrench, group: "Measure", letter: "t" },
  },
  {
    path: "/usage",
    view: lazy(() => import("../views/usage/Usage")),
    menu: { label: "Usage", icon: Coins, group: "Measure", letter: "u" },
  },
  {
    path: "/compare",
    view: lazy(() => import("../views/compare/Compare")),
    role: "read",
    menu: { label: "Compare", icon: GitCompareArrows, group: "Improve", letter: "c" },
  },
  {
    path: "/checks",
    view: lazy(() => import("../views/checks/Checks")),
    role: "read",
    menu: { label: "Checks", icon: ListChecks, group: "Improve", letter: "y" },
  },
  { path: "/checks/:id", view: lazy(() => import("../views/checks/Check")), role: "read" },
  {
    path: "/suites",
    view: lazy(() => import("../views/suites/Suites")),
    role: "read",
    menu: { label: "Suites", icon: FlaskConical, group: "Improve", letter: "v" },
  },
  { path: "/suites/:id", view: lazy(() => import("../views/suites/Suite")), role: "read" },
  {
    path: "/learning",
    view: lazy(() => import("../views/learning/Learning")),
    role: "read",
    menu: { label: "Learning", icon: GraduationCap, group: "Improve", letter: "w" },
  },
  {
    path: "/network",
    view: lazy(() => import("../views/network/Network")),
    menu: { label: "Network", icon: Waypoints, group: "Explore", letter: "n" },
  },
  {
    path: "/sql",
    view: lazy(() => import("../views/sql/Sql")),
    role: "read",
    menu: { label: "SQL", icon: Database, group: "Explore", letter: "x" },
  },
  {
    path: "/cypher",
    view: lazy(() => import("../views/network/Cypher")),
    menu: { label: "Cypher", icon: SquareTerminal, group: "Explore", letter: "q" },
  },
  {
    path: "/setup",
    view: lazy(() => import("../views/setup/Setup")),
    menu: { label: "Connect", icon: Plug, group: "Operate", letter: "o" },
  },
  {
    path: "/pipeline",
    view: lazy(() => import("../views/pipeline/Pipeline")),
    menu: { label: "Pipeline", icon: Activity, group: "Operate", letter: "l" },
  },
  {
    path: "/alerts",
    view: lazy(() => import("../views/alerts/Alerts")),
    role: "admin",
    menu: { label: "Alerts", icon: Bell, group: "Operate", letter: "b" },
  },
  {
    path: "/settings",
    view: lazy(() => import("../views/settings/Settings")),
    role: "admin",
    menu: { label: "Settings", icon: Settings, group: "Operate", letter: "," },
  },
];

export type MenuItem = NonNullable<PageEntry["menu"]> & { path: string };

export const menuOf = (role: Role): MenuItem[] =>
  pages.flatMap((page) => (page.menu && allows(role, page.role) ? [{ ...page.menu, path: page.path }] : []));
