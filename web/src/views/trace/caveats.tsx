import type { ReactNode } from "react";
import { Badge } from "../../ui/marks";
import { Notice } from "../../ui/states";
import type { Span } from "./tree";

const caveats = [
  {
    flag: "placeholder",
    mark: "not received",
    text: "Other spans name this one as their parent, but it has not arrived. It may still be running, or was lost.",
  },
  { flag: "guessed", mark: "guessed", text: "The events do not state its agent or its parent run, so Synapsee inferred them." },
  { flag: "cycle_cut", mark: "cycle", text: "Its parent link closed a cycle, and was dropped." },
  { flag: "ends_before_start", mark: "bad clock", text: "It was sent with an end before its start." },
  { flag: "derived", mark: "", text: "It was not sent as a span, but made from log records or from its children." },
] as const;

/** What is uncertain about a span: as marks if brief, else in words. */
export function Caveats({ span, brief }: { span: Span; brief?: boolean }): ReactNode {
  return caveats
    .filter(({ flag }) => span[flag] && !(flag === "derived" && span.placeholder))
    .map(({ flag, mark, text }) =>
      brief ? (
        mark && (
          <Badge key={flag} tone="warn" title={text}>
            {mark}
          </Badge>
        )
      ) : (
        <Notice key={flag} tone={mark ? "warn" : undefined}>
          {text}
        </Notice>
      ),
    );
}
