import { FileText, History, Wrench } from "lucide-react";
import { memo, useState, type ReactNode } from "react";
import { Link } from "wouter";
import { traceHref } from "../../lib/url";
import Markdown from "../../ui/Markdown";
import { Badge, Outcome } from "../../ui/marks";
import type { Message } from "./useTalk";

/** Makes its content only once it is opened, since a result may be very long. */
function Fold({ head, children }: { head: ReactNode; children: ReactNode }): ReactNode {
  const [open, setOpen] = useState(false);
  return (
    <details className="talk-fold" onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary className="row">{head}</summary>
      {open && <div className="stack tight">{children}</div>}
    </details>
  );
}

function Whole({ label, text }: { label: string; text?: string }): ReactNode {
  return (
    text && (
      <>
        <span className="muted small">{label}</span>
        <pre tabIndex={0}>{text}</pre>
      </>
    )
  );
}

export const TalkMessage = memo(function TalkMessage({ message }: { message: Message }): ReactNode {
  switch (message.role) {
    case "user":
      return (
        <article className="talk-question stack tight" aria-label="Question">
          {message.user && <span className="muted small">{message.user}</span>}
          <p>{message.text}</p>
          {message.files?.map((file, i) => (
            <Fold
              key={i}
              head={
                <>
                  <FileText /> {file.name}
                </>
              }
            >
              <pre tabIndex={0}>{file.text}</pre>
            </Fold>
          ))}
        </article>
      );
    case "assistant":
      return (
        message.text && (
          <article aria-label="Answer">
            <Markdown text={message.text} links="citations" />
          </article>
        )
      );
    case "recap":
      return (
        <Fold
          head={
            <>
              <History /> From here on, the model sees a recap of the first {message.covers} messages
            </>
          }
        >
          <pre tabIndex={0}>{message.text}</pre>
        </Fold>
      );
    case "tool":
      return (
        <Fold
          head={
            <>
              <Wrench /> <b>{message.tool}</b> <code className="clip">{message.arguments}</code>
              {message.error && <Outcome status="error" />}
              {message.summary && <Badge>summarised</Badge>}
            </>
          }
        >
          <Whole label="Arguments" text={message.arguments} />
          <Whole label="Error" text={message.error} />
          <Whole label="What the model saw" text={message.summary} />
          <Whole label="Result" text={message.result} />
          {message.trace_id && (
            <Link className="small" href={traceHref(message.trace_id, message.span_id)}>
              This call in Heart's own trace
            </Link>
          )}
        </Fold>
      );
  }
});
