import { ArrowUp, Paperclip, X } from "lucide-react";
import { useRef, useState, type ReactNode } from "react";
import { api, body, type Schema } from "../../api/client";
import { useChange } from "../../api/hooks";
import { useDraft } from "../../lib/drafts";
import { href, navigate, useParam } from "../../lib/url";
import { IconButton } from "../../ui/controls";
import { Notice } from "../../ui/states";

const MAX_ATTACHED = 1 << 20;

async function textOf(file: File): Promise<{ name: string; text: string }> {
  if (file.size > 2 * MAX_ATTACHED) throw new Error(`${file.name} has more than 1 MiB of text.`);
  const bytes = new Uint8Array(await file.arrayBuffer());
  const encoding = { "255,254": "utf-16le", "254,255": "utf-16be" }[bytes.subarray(0, 2).join()] ?? "utf-8";
  try {
    return { name: file.name, text: new TextDecoder(encoding, { fatal: true }).decode(bytes) };
  } catch {
    throw new Error(`${file.name} is not text in UTF-8 or UTF-16.`);
  }
}

interface ComposerProps {
  /** Missing for a new talk. */
  talk?: string;
  skills: Schema["Skill"][];
  /** Stands in for the button that asks, while an answer is under way. */
  busy?: ReactNode;
}

export function Composer({ talk, skills, busy }: ComposerProps): ReactNode {
  const [text, setText] = useDraft(`talk ${talk ?? ""}`, useParam("q")[0]);
  const [files, setFiles] = useState<File[]>([]);
  const box = useRef<HTMLTextAreaElement>(null);
  const picker = useRef<HTMLInputElement>(null);
  const ask = useChange(async () => {
    const asked = await body(api.POST("/api/v1/talks", { body: { talk, text, files: await Promise.all(files.map(textOf)) } }));
    setText("");
    setFiles([]);
    if (!talk) navigate(href(`/heart/${asked.name}`));
  });
  const ready = text.trim() !== "" && !busy && !ask.isPending;
  const offered = /^\/[\w-]*$/.test(text) ? skills.filter((skill) => `/${skill.name}`.startsWith(text)) : [];
  return (
    <form
      className="talk-composer stack tight"
      onSubmit={(event) => {
        event.preventDefault();
        if (ready) ask.mutate();
      }}
    >
      {ask.error && <Notice tone="bad">{ask.error.message}</Notice>}
      {offered.map((skill) => (
        <button
          key={skill.name}
          type="button"
          className="row talk-skill"
          onClick={() => (setText(`/${skill.name} `), box.current?.focus())}
        >
          <code>/{skill.name}</code> <span className="muted clip">{skill.description}</span>
        </button>
      ))}
      <textarea
        ref={box}
        aria-label="Your question"
        placeholder="Ask about your agents' runs, or type / for a skill"
        rows={2}
        autoFocus
        value={text}
        onChange={(event) => setText(event.target.value)}
        onKeyDown={(event) => {
          if (event.key !== "Enter" || event.shiftKey || event.nativeEvent.isComposing) return;
          event.preventDefault();
          event.currentTarget.form?.requestSubmit();
        }}
      />
      <div className="row wrap">
        <input
          ref={picker}
          type="file"
          multiple
          hidden
          onChange={(event) => {
            setFiles([...files, ...(event.target.files ?? [])]);
            event.target.value = "";
          }}
        />
        <IconButton icon={Paperclip} label="Attach text files" onClick={() => picker.current?.click()} />
        {files.map((file, i) => (
          <button
            key={i}
            type="button"
            className="chip"
            aria-label={`Remove ${file.name}`}
            onClick={() => setFiles(files.filter((other) => other !== file))}
          >
            <span className="clip">{file.name}</span> <X />
          </button>
        ))}
        <span className="push" />
        {busy || (
          <button className="button primary" disabled={!ready}>
            <ArrowUp /> Ask
          </button>
        )}
      </div>
    </form>
  );
}
