import { useState, type ReactNode } from "react";
import { Select } from "../../ui/controls";
import { Question } from "../../ui/Question";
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
