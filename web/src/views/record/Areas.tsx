import type { ReactNode } from "react";
import { plural, sentence } from "../../lib/format";
import { useParam } from "../../lib/url";
import { Meter } from "../../ui/marks";
import type { RecordProps } from "./Record";

/** Each area's score, or why it has none. Choosing one narrows the findings. */
export function Areas({ record }: RecordProps): ReactNode {
  const [chosen, choose] = useParam("area", { replace: true });
  return (
    <div className="areas" role="group" aria-label="Areas">
      {Object.entries(record.areas).map(([area, { checked, score = 0, reason, limit }]) => {
        const found = record.findings.filter((finding) => finding.area === area);
        const tone = found.length === 0 ? "good" : found.some((finding) => finding.severity === "high") ? "bad" : "warn";
        return (
          <button
            key={area}
            className={checked ? "card area" : "card area unchecked"}
            aria-pressed={area === chosen}
            onClick={() => choose(area === chosen ? "" : area)}
          >
            <span className="row">
              <b>{sentence(area)}</b>
              {checked && <b className={`push number ${tone}`}>{score}</b>}
            </span>
            {checked && <Meter parts={[{ share: score / 100, color: `var(--${tone})` }]} />}
            <span className="muted small">
              {checked
                ? [found.length > 0 ? plural(found.length, "finding") : "No findings", limit].filter(Boolean).join(". ")
                : `Not checked: ${reason}`}
            </span>
          </button>
        );
      })}
    </div>
  );
}
