import { memo, type ReactNode } from "react";
import ReactMarkdown, { type Components } from "react-markdown";
import remarkGfm from "remark-gfm";
import { Link } from "wouter";
import { href } from "../../lib/url";

const citable = /^\/(traces|sessions|records)\/[^/]+$/;

/** The page of this dashboard that an address names. Telemetry can steer a model, and a link elsewhere could carry data out. */
function pageOf(address: string): string | undefined {
  const url = URL.parse(address, location.origin);
  if (url?.origin === location.origin && citable.test(url.pathname)) return href(url.pathname, { span: url.searchParams.get("span") });
}

const components: Components = {
  a({ href: address = "", children }) {
    const page = pageOf(address);
    if (page) return <Link href={page}>{children}</Link>;
    return !address || address.endsWith(String(children)) ? (
      children
    ) : (
      <>
        {children} ({address})
      </>
    );
  },
  img: ({ alt }) => <span className="muted">[image{alt && `: ${alt}`}]</span>,
  input: ({ checked }) => (checked ? "☑" : "☐"),
  h1: "h2",
  h3: "h2",
  h4: "h2",
};

/** A model's Markdown. Its HTML stays text. */
export const Markdown = memo(function Markdown({ text }: { text: string }): ReactNode {
  return (
    <div className="markdown">
      <ReactMarkdown remarkPlugins={[remarkGfm]} components={components}>
        {text}
      </ReactMarkdown>
    </div>
  );
});
