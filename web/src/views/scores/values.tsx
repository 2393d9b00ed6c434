import type { ReactNode } from "react";
import type { Schema } from "../../api/client";
import { SLOW, useGet } from "../../api/hooks";
import { Badge } from "../../ui/marks";
import "./scores.css";

/** The name of the score that a thumb gives. */
export const THUMB = "thumbs_up";

const digits = new Intl.NumberFormat("en", { maximumSignificantDigits: 4 });

export const valueText = (value: unknown): string => (typeof value === "number" ? digits.format(value) : String(value));

/** The workspace's scores, the commonest first. */
export function useScoreNames(): Schema["ScoreName"][] {
  return useGet("/api/v1/scores/names", { query: { limit: 1000 } }, { every: SLOW }).data?.items ?? [];
}

/** Conditions to offer where one is typed. */
export const conditionsOn = (names: Schema["ScoreName"][]): string[] =>
  names.flatMap(({ name, kind }) =>
    ({ boolean: ["=false", "=true"], number: ["<0.5", ">=0.5"], text: ["="] })[kind].map((test) => name + test),
  );

/** Only a thumb is coloured: nothing says whether more of any other score is better. */
export function ScoreBadge({ name, value }: { name: string; value: unknown }): ReactNode {
  if (name === THUMB && typeof value === "boolean") return <Badge tone={value ? "good" : "bad"}>{`thumbs ${value ? "up" : "down"}`}</Badge>;
  const text = `${name}: ${valueText(value)}`;
  return <Badge title={text}>{text}</Badge>;
}

export function RealOutcome({ of }: { of: Schema["Session"]["real_outcome"] }): ReactNode {
  return (
    of && (
      <Badge tone={of === "failed" ? "bad" : "good"} title="Its real outcome, by the workspace's outcome score">
        {of === "failed" ? "failed" : "passed"}
      </Badge>
    )
  );
}
