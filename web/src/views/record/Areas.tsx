import type { ReactNode } from "react";
import { plural, sentence } from "../../lib/format";
import { useParam } from "../../lib/url";
import { Facts, Meter } from "../../ui/marks";
import { Card } from "../../ui/Page";
import type { RecordProps } from "./Record";

/** Each area's score, if it has one. Choosing one narrows the findings. */
export function Areas({ record }: RecordProps): ReactNode {
  const [chosen, choose] = useParam("area", { replace: true });
  return (
    <div className="areas" role="group" aria-label="Areas">
      {Object.entries(record.areas).map(([area, { checked, score = 0, limit }]) => {
        const found = record.findings.filter((finding) => finding.area === area);
        const tone = found.length === 0 ? "good" : found.some((finding) => finding.severity === "high") ? "bad" : "warn";
        return (
          <button
            key={area}
            className={checked ? "card area" : "card area unchecked"}
            aria-pressed={area === chosen}
            onClick={({ currentTarget }) => {
              choose(area === chosen ? "" : area);
              currentTarget.closest(".record")?.scrollTo({ top: 0 }); // where the findings are
            }}
          >
            <span className="row">
              <b>{sentence(area)}</b>
              {checked && <b className={`push number ${tone}`}>{score}</b>}
            </span>
            {checked && <Meter parts={[{ share: score / 100, color: `var(--${tone})` }]} />}
            <span className="muted small">
              {!checked
                ? "Not checked"
                : `${found.length > 0 ? plural(found.length, "finding") : "No findings"}${limit ? ", checked in part" : ""}`}
            </span>
          </button>
        );
      })}
    </div>
  );
}

export function Gaps({ record }: RecordProps): ReactNode {
  const gaps = Object.entries(record.areas).flatMap(([area, { reason, limit }]): [string, ReactNode][] =>
    reason || limit ? [[sentence(area), reason || limit]] : [],
  );
  return (
    gaps.length > 0 && (
      <Card title="What could not be checked">
        <Facts of={gaps} />
      </Card>
    )
  );
}
