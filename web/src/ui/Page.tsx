import { X } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "wouter";
import { useKeys } from "../lib/keys";
import { useScrollMemory } from "../lib/scroll";
import { IconButton } from "./controls";

interface PageProps {
  title: string;
  /** The page above this one. */
  parent?: { label: string; href: string };
  /** Beside the title. */
  marks?: ReactNode;
  actions?: ReactNode;
  toolbar?: ReactNode;
  /** "flush" suits one table. In "split" the children stand side by side and scroll for themselves. */
  layout?: "padded" | "flush" | "split";
  children: ReactNode;
}

export function Page({ title, parent, marks, actions, toolbar, layout = "padded", children }: PageProps): ReactNode {
  const scroller = useScrollMemory();
  return (
    <>
      <title>{`${title} · Synapsee`}</title>
      <div className="page-head">
        {parent && (
          <Link className="crumb clip" href={parent.href}>
            {parent.label}
          </Link>
        )}
        <h1 className="clip">{title}</h1>
        {marks}
        {actions && <div className="row wrap push">{actions}</div>}
      </div>
      {toolbar && <div className="toolbar">{toolbar}</div>}
      <div ref={scroller} className={`page-body ${layout}`} tabIndex={layout === "split" ? undefined : 0}>
        {children}
      </div>
    </>
  );
}

/** A titled box. With flush, a table in it reaches its edges. */
export function Card({
  title,
  aside,
  flush,
  children,
}: {
  title: string;
  aside?: ReactNode;
  flush?: boolean;
  children: ReactNode;
}): ReactNode {
  return (
    <section className="card" aria-label={title}>
      <header>
        <h2 className="clip">{title}</h2>
        {aside && <div className="row wrap push muted small">{aside}</div>}
      </header>
      {flush ? children : <div className="card-body stack">{children}</div>}
    </section>
  );
}

/** Details beside a split page's main part, or below it on a narrow screen. */
export function Panel({
  title,
  icon,
  wide,
  onClose,
  children,
}: {
  title: string;
  icon?: ReactNode;
  wide?: boolean;
  onClose?: () => void;
  children: ReactNode;
}): ReactNode {
  useKeys(onClose ? { Escape: onClose } : {});
  return (
    <aside className={wide ? "panel wide" : "panel"} aria-label="Details">
      <header>
        {icon}
        <h2 className="clip" title={title}>
          {title}
        </h2>
        {onClose && <IconButton icon={X} label="Close" onClick={onClose} />}
      </header>
      <div className="panel-body stack" tabIndex={0}>
        {children}
      </div>
    </aside>
  );
}
