import { Brain } from "lucide-react";
import { use, type ReactNode } from "react";
import type { Schema } from "../api/client";
import { clip } from "../lib/format";
import { Badge } from "./marks";
import { holds, Marked, Sought } from "./sought";
import { Fold, Plain } from "./text";

/** What a model thought, folded away so that it never reads as said. */
export function Reasoning({ text }: { text: string }): ReactNode {
  const summary = (
    <>
      <Brain className="muted" />
      <span className="muted clip">Reasoning · {clip(text, 120)}</span>
    </>
  );
  return (
    <Fold name="reasoning" open={holds(use(Sought), text)} summary={summary}>
      <Plain text={text} />
    </Fold>
  );
}

const short = (value: number): string => String(Number(value.toPrecision(3)));

/** What a retrieval found, in its order. */
export function Documents({ of }: { of: Schema["Document"][] }): ReactNode {
  return of.map(({ id, source, text, score, distance }, i) => (
    <div key={i} className="document">
      <div className="row small muted">
        <span className="clip">
          {i + 1}. <Marked text={[source, id].filter(Boolean).join(" · ")} />
        </span>
        {score !== undefined && <Badge>{`score ${short(score)}`}</Badge>}
        {distance !== undefined && <Badge>{`distance ${short(distance)}`}</Badge>}
      </div>
      {text && <Plain text={text} />}
    </div>
  ));
}
