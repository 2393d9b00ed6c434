import { use, type ReactNode } from "react";
import { compact } from "../lib/format";
import { useKept } from "../lib/kept";
import { Marked, placesIn, Sought } from "./sought";

const AROUND = 300;

/** Shows the start of a long text, and the words that are sought in it, until more is asked for. */
export function Shortened({ text, length }: { text: string; length: number }): ReactNode {
  const [limit, setLimit] = useKept(`limit ${text.length}`, length);
  const sought = use(Sought);
  if (text.length <= limit * 1.25) return <Marked text={text} />;
  const normal = sought ? text.normalize() : text;
  const [start, end] = placesIn(normal, sought)[0] ?? [0, 0];
  const shown =
    start - AROUND > limit
      ? `${normal.slice(0, limit)}\n…\n${normal.slice(start - AROUND, end + AROUND)}`
      : normal.slice(0, Math.max(limit, end && end + AROUND));
  return (
    <>
      <Marked text={shown} />
      {shown.length < normal.length && (
        <>
          {"… "}
          <button className="link small" onClick={() => setLimit(limit + 200_000)}>
            Show more ({compact(normal.length - shown.length)} characters)
          </button>
        </>
      )}
    </>
  );
}
