// Images are shown only from bytes that the telemetry holds, in formats that can have no script and no address.
import { useEffect, useRef, useState, type ReactNode } from "react";
import type { Schema } from "../api/client";
import { useGet } from "../api/hooks";
import { useKept } from "../lib/kept";

// How each format's signature reads in base64.
const signatures = { png: /^iVBORw0KGg/, jpeg: /^[/_]9j[/_]/, gif: /^R0lGOD/, webp: /^UklGR.{7}RUJQ/ };

/** The data: URL of the image that a text is, in base64 or as such a URL. What it calls itself does not count. */
export function inlineImage(text: string): string | undefined {
  const encoded = text.replace(/^data:[^,]{0,100};base64,/, "");
  const format = Object.entries(signatures).find(([, signature]) => signature.test(encoded))?.[0];
  if (!format || encoded.length < 32 || /[^\w+/=\s-]/.test(encoded)) return undefined;
  return `data:image/${format};base64,${encoded.replaceAll("-", "+").replaceAll("_", "/")}`;
}

/** A click shows it in its full size. */
export function Picture({ src, label }: { src: string; label: string }): ReactNode {
  const [large, setLarge] = useKept(`large ${src.length}`, false);
  const [broken, setBroken] = useState(false);
  if (broken) return <span className="muted">{label} is cut short or damaged.</span>;
  return (
    <button className="picture" aria-pressed={large} title={large ? "Make it small" : "Make it large"} onClick={() => setLarge(!large)}>
      <img src={src} alt={label} onError={() => setBroken(true)} />
    </button>
  );
}

type SpanImage = Schema["EntryImage"];

/** Images of spans, each read when it comes into view. */
export function Images({ of = [] }: { of?: SpanImage[] }): ReactNode {
  return (
    of.length > 0 && (
      <div className="row wrap">
        {of.map((image, i) => (
          <StoredImage key={i} image={image} />
        ))}
      </div>
    )
  );
}

function StoredImage({ image: { id, mark, trace_id, span_id } }: { image: SpanImage }): ReactNode {
  const [seen, setSeen] = useState(false);
  const room = useRef<HTMLSpanElement>(null);
  const { data, error } = useGet(
    "/api/v1/traces/{trace_id}/spans/{span_id}/images/{image_id}",
    { path: { trace_id, span_id, image_id: id } },
    { enabled: seen },
  );
  useEffect(() => {
    const observer = new IntersectionObserver((entries) => entries.some((entry) => entry.isIntersecting) && setSeen(true));
    if (room.current) observer.observe(room.current);
    return () => observer.disconnect();
  }, []);
  if (data) return <Picture src={`data:${data.media_type};base64,${data.data}`} label={mark} />;
  return (
    <span ref={room} className={error ? "muted" : "picture muted"}>
      {mark} {error && "could not be loaded."}
    </span>
  );
}

/** A text without the marks that stand for the images shown beside it. */
export const withoutMarks = (text = "", images: { mark: string }[] = []): string =>
  images.length > 0 ? images.reduce((rest, { mark }) => rest.replace(mark, ""), text).trim() : text;
