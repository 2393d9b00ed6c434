import { Download, HeartPulse, Pause, Play, Plus } from "lucide-react";
import { useLayoutEffect, useRef, type ReactNode } from "react";
import { Link } from "wouter";
import { api, download, type Schema } from "../../api/client";
import { useChange, useGet } from "../../api/hooks";
import { href, sessionHref, usePathId } from "../../lib/url";
import Markdown from "../../ui/Markdown";
import { Badge, Time } from "../../ui/marks";
import { Page } from "../../ui/Page";
import { Empty, Loaded, More, Notice } from "../../ui/states";
import { Composer } from "./Composer";
import "./heart.css";
import { TalkMessage } from "./Messages";
import { useTalk, useTalks, type Message, type Transcript } from "./useTalk";

type Info = Schema["HeartInfo"];

export default function Heart(): ReactNode {
  const id = usePathId();
  const info = useGet("/api/v1/heart", {});
  const save = useChange(() =>
    download(`${id}.jsonl`, api.GET("/api/v1/sessions/{id}/export", { params: { path: { id } }, parseAs: "blob" })),
  );
  const actions = id && (
    <>
      {save.error && <span className="bad">{save.error.message}</span>}
      <Link className="button quiet" href={sessionHref(id)}>
        Runs and cost
      </Link>
      <button className="button quiet" onClick={() => save.mutate()}>
        <Download /> Export
      </button>
      <Link className="button" href={href("/heart")}>
        <Plus /> New talk
      </Link>
    </>
  );
  return (
    <Page
      title={id || "Heart"}
      parent={id ? { label: "Heart", href: href("/heart") } : undefined}
      marks={info.data?.model && <Badge>{info.data.model}</Badge>}
      actions={actions}
      layout="split"
    >
      <Talks chosen={id} />
      <section className="talk" aria-label="Talk">
        <Loaded query={info}>{(known) => (id ? <Talk key={id} id={id} info={known} /> : <Start info={known} />)}</Loaded>
      </section>
    </Page>
  );
}

function Talks({ chosen }: { chosen: string }): ReactNode {
  const talks = useTalks();
  if (!talks.data?.length) return null;
  return (
    <nav className={chosen ? "talks wide-only" : "talks"} aria-label="Talks">
      {talks.data.map((talk) => (
        <Link
          key={talk.id}
          href={href(`/heart/${talk.name}`)}
          aria-current={chosen === talk.name || chosen === talk.id ? "page" : undefined}
        >
          <span className="clip">{talk.title}</span>
          <span className="row muted small">
            <Time at={talk.updated} />
            <span className="clip">{talk.asker}</span>
            {talk.state !== "idle" && <Badge tone={talk.state === "answering" ? "good" : "warn"}>{talk.state}</Badge>}
          </span>
        </Link>
      ))}
      <More list={talks} />
    </nav>
  );
}

function NoModel(): ReactNode {
  return (
    <Empty icon={HeartPulse} title="Heart needs a model">
      <div className="stack">
        <p>It uses the one that is set up for analysis. Start the server with a model that can call tools, such as one on this machine:</p>
        <pre className="talk-setup">{"synapsee up --model NAME --model-provider openai \\\n  --model-url http://127.0.0.1:11434/v1"}</pre>
        <p>
          For a hosted model, leave out the address, choose <code>anthropic</code> or <code>openai</code>, and put its key in{" "}
          <code>SYNAPSEE_MODEL_KEY</code>. What Heart reads for an answer is sent to that model.
        </p>
      </div>
    </Empty>
  );
}

function Start({ info }: { info: Info }): ReactNode {
  if (!info.model) return <NoModel />;
  return (
    <>
      <Empty icon={HeartPulse} title="Ask about your agents">
        “Why did last night's refund runs fail?” “Which agents use this tool?” Heart reads what you may read, changes nothing, and links to
        the spans behind its answers.
      </Empty>
      <Composer skills={info.skills} />
    </>
  );
}

function Talk({ id, info }: { id: string; info: Info }): ReactNode {
  const pause = useChange(() => api.POST("/api/v1/talks/{id}/pause", { params: { path: { id } } }));
  return (
    <Loaded query={useTalk(id)}>
      {(talk) => (
        <>
          <Transcript talk={talk}>{pause.error && <Notice tone="bad">{pause.error.message}</Notice>}</Transcript>
          {info.model ? (
            <Composer
              talk={talk.id}
              skills={info.skills}
              busy={
                talk.state === "answering" && (
                  <button type="button" className="button" onClick={() => pause.mutate()}>
                    <Pause /> Pause
                  </button>
                )
              }
            />
          ) : (
            <NoModel />
          )}
        </>
      )}
    </Loaded>
  );
}

// The tool recall reads only the talk itself.
const isLookup = (message: Message): boolean => message.role === "tool" && !message.failed && message.tool !== "recall";

const unfinished = { paused: "The answer is paused.", interrupted: "The answer was interrupted.", failed: "The answer failed:" };

function Transcript({ talk, children }: { talk: Transcript; children: ReactNode }): ReactNode {
  const resume = useChange(() => api.POST("/api/v1/talks/{id}/resume", { params: { path: { id: talk.id } } }));
  const scroller = useRef<HTMLDivElement>(null);
  const atEnd = useRef(true);
  useLayoutEffect(() => {
    if (atEnd.current) scroller.current?.scrollTo({ top: scroller.current.scrollHeight });
  }, [talk]);
  return (
    <div
      className="talk-scroll"
      ref={scroller}
      tabIndex={0}
      onScroll={({ currentTarget: box }) => (atEnd.current = box.scrollHeight - box.scrollTop - box.clientHeight < 40)}
    >
      <div className="talk-messages stack" role="log" aria-label="Messages" aria-busy={talk.state === "answering"}>
        {talk.messages.map((message, i) => (
          <TalkMessage key={i} message={message} />
        ))}
        {talk.draft.text && (
          <article aria-label="Unfinished answer" className={talk.state === "answering" ? undefined : "muted"}>
            <Markdown text={talk.draft.text} links="none" />
          </article>
        )}
        {talk.state === "answering" && (
          <span className="row muted">
            <span className="dot pulse" />
            {talk.draft.doing ?? (talk.draft.text ? "Writing" : "Thinking")}
          </span>
        )}
        {talk.state !== "answering" && talk.state !== "idle" && (
          <Notice tone={talk.state === "failed" ? "bad" : "warn"}>
            <div className="row">
              <span>
                {unfinished[talk.state]} {talk.state === "failed" && talk.reason} {resume.error?.message}
              </span>
              <button className="button push" disabled={resume.isPending} onClick={() => resume.mutate()}>
                <Play /> Resume
              </button>
            </div>
          </Notice>
        )}
        {talk.state === "idle" && !talk.messages.some(isLookup) && (
          <span className="muted small">Heart has looked nothing up in this talk, so no run backs what it says.</span>
        )}
        {children}
      </div>
    </div>
  );
}
