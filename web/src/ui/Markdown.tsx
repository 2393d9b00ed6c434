import { memo, use, type ReactNode } from "react";
import ReactMarkdown, { defaultUrlTransform, type Components } from "react-markdown";
import remarkGfm from "remark-gfm";
import { Link } from "wouter";
import { href } from "../lib/url";
import { inlineImage, Picture } from "./images";
import { markText } from "./markText";
import { Sought } from "./sought";
import "./text.css";

/**
 * Which links can be clicked: those to the web, the citations that the server has checked in an answer of Heart's, or
 * none. Telemetry can steer Heart, and any other link of its own could carry data out.
 */
type Links = "web" | "citations" | "none";

// The server looks up every link that ends like this, and puts all citations in this form: see internal/client/citation.
const citationEnd = /\]\((\/(?:traces|sessions|records)\/[\w.~%$&+=:@-]+)(?:\?span=([\w.~%$&+=:@-]+))?\)$/;

function anchor(text: string, links: Links): Components["a"] {
  return function Anchor({ href: address = "", children, node }) {
    if (links === "web") {
      if (!/^https?:\/\//i.test(address)) return children;
      return (
        <a href={address} title={address} target="_blank" rel="noreferrer nofollow">
          {children}
        </a>
      );
    }
    const source = node?.position ? text.slice(node.position.start.offset, node.position.end.offset) : "";
    const [, page, span] = citationEnd.exec(source) ?? [];
    if (page) return links === "citations" ? <Link href={href(page, { span })}>{children}</Link> : children;
    if (!address || address.endsWith(String(children))) return children;
    return (
      <>
        {children} ({address})
      </>
    );
  };
}

// A reply's headings are no part of the page's outline.
const heading = ({ children }: { children?: ReactNode }): ReactNode => (
  <p>
    <strong>{children}</strong>
  </p>
);

const components: Components = {
  ...Object.fromEntries([1, 2, 3, 4, 5, 6].map((level) => [`h${level}`, heading])),
  img: ({ alt, src = "" }) => {
    const image = inlineImage(src);
    if (image) return <Picture src={image} label={alt || "Image"} />;
    return <span className="muted">{`[image: ${[alt, defaultUrlTransform(src)].filter(Boolean).join(", ")}]`}</span>;
  },
  input: ({ checked }) => (checked ? "☑" : "☐"),
};

/** A model's Markdown. Its HTML stays text, and no image is fetched. */
export default memo(function Markdown({ text, links = "web" }: { text: string; links?: Links }): ReactNode {
  const sought = use(Sought);
  return (
    <div className="markdown" dir="auto">
      <ReactMarkdown
        remarkPlugins={[remarkGfm]}
        rehypePlugins={[[markText, sought]]}
        components={{ ...components, a: anchor(text, links) }}
        urlTransform={(url, attribute) => (attribute === "src" ? url : defaultUrlTransform(url))}
      >
        {sought ? text.normalize() : text}
      </ReactMarkdown>
    </div>
  );
});
