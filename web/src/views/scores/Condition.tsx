import { useState, type ReactNode } from "react";
import { setParams, useParams } from "../../lib/url";
import { Select } from "../../ui/controls";
import { Question } from "../inbox/Actions";
import { conditionsOn, useScoreNames } from "./values";

// No condition starts with an operator.
const OTHER = "=";

interface Props {
  label: string;
  none?: string;
  value: string;
  onChange: (condition: string) => void;
}

/** Picks a condition on a score, or asks for one. It is not shown in a workspace without scores. */
export function Condition({ label, none, value, onChange }: Props): ReactNode {
  const [asking, setAsking] = useState(false);
  const known = conditionsOn(useScoreNames());
  if (known.length === 0 && !value) return null;
  const options = [...known.filter((condition) => !condition.endsWith("=")), [OTHER, "Another condition…"] as const];
  return (
    <>
      <Select
        label={label}
        none={none}
        value={value}
        options={options}
        onChange={(chosen) => (chosen === OTHER ? setAsking(true) : onChange(chosen))}
      />
      {asking && (
        <Question title={label} field="Condition" known={known} initial={value} onAnswer={onChange} onClose={() => setAsking(false)}>
          <p className="muted">
            Such as <code>helpfulness&lt;0.5</code>, <code>passed=false</code> or <code>tone!=polite</code>.
          </p>
        </Question>
      )}
    </>
  );
}

/** Filters and sorts the list of sessions by scores. */
export function ScoreFilters(): ReactNode {
  const params = useParams();
  const [conditions, sort] = [params.getAll("score"), params.get("sort") ?? ""];
  const names = useScoreNames();
  const orders = names
    .filter(({ kind }) => kind !== "text")
    .flatMap(({ name }) => [[`score.${name}`, `Lowest ${name}`] as const, [`-score.${name}`, `Highest ${name}`] as const]);
  return (
    <>
      {[...conditions, ""].map((condition, i, all) => (
        <Condition
          key={i}
          label={i === 0 ? "Score" : "And score"}
          value={condition}
          onChange={(chosen) => setParams({ score: all.with(i, chosen) })}
        />
      ))}
      {(sort || names.length > 0) && (
        <Select
          label="Sort"
          none="Newest first"
          value={sort}
          options={[["-risk", "Highest risk"], ...orders]}
          onChange={(chosen) => setParams({ sort: chosen })}
        />
      )}
    </>
  );
}
