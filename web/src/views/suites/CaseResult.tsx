import { X } from "lucide-react";
import { useEffect, useRef, type ReactNode } from "react";
import { Link } from "wouter";
import type { Schema } from "../../api/client";
import { useGet } from "../../api/hooks";
import { cost, duration } from "../../lib/format";
import { sessionHref, setParams, useParam } from "../../lib/url";
import { IconButton, Select } from "../../ui/controls";
import { Badge, Time } from "../../ui/marks";
import { Card } from "../../ui/Page";
import { StepDiff } from "../../ui/StepDiff";
import { Loaded } from "../../ui/states";

const tones = { passed: "good", flaky: "warn", failed: "bad", not_run: undefined } as const;

export function Status({ of: { status, attempts, outdated } }: { of: Schema["CaseResult"] }): ReactNode {
  const passed = attempts.filter((attempt) => attempt.passed).length;
  return (
    <Badge tone={tones[status]} title={outdated ? "The case has been edited since" : undefined}>
      {status}
      {attempts.length > 1 && ` ${passed}/${attempts.length}`}
      {outdated && ", edited since"}
    </Badge>
  );
}

interface Props {
  suite: string;
  row: Schema["CaseResults"];
  builds: string[];
  build: string;
}

/** One case on one build: each attempt's verdict, and its steps beside another run's. */
export function CaseResult({ suite, row, builds, build }: Props): ReactNode {
  const [baseline, setBaseline] = useParam("baseline", { replace: true });
  const result = row.results[builds.indexOf(build)];
  const steps = useGet(
    "/api/v1/suites/{suite}/cases/{id}/steps",
    { path: { suite, id: row.id }, query: { build, baseline } },
    { version: result?.attempts[0]?.id },
  );
  const top = useRef<HTMLUListElement>(null);
  useEffect(() => void top.current?.closest(".card")?.scrollIntoView({ block: "nearest" }), [row.id, build]);
  return (
    <Card
      title={`${row.title} on ${build}`}
      aside={<IconButton icon={X} label="Close" onClick={() => setParams({ case: "", build: "", baseline: "" })} />}
    >
      <ul ref={top} className="attempts">
        {result?.attempts.map((attempt) => (
          <li key={attempt.id}>
            <div className="row wrap">
              <Badge tone={attempt.passed ? "good" : "bad"}>{attempt.passed ? "passed" : "failed"}</Badge>
              <Time at={attempt.time} />
              {attempt.duration_ms > 0 && <span className="muted">{`${duration(attempt.duration_ms)}, ${cost(attempt.cost_usd)}`}</span>}
              {attempt.session_ids.slice(0, 5).map((id, i) => (
                <Link key={id} href={sessionHref(id)}>
                  {i === 0 ? "Open the session" : `session ${i + 1}`}
                </Link>
              ))}
            </div>
            {attempt.reasons.map((reason) => (
              <p key={reason}>{reason}</p>
            ))}
          </li>
        ))}
      </ul>
      <Select
        label="Beside"
        value={baseline}
        none={result?.status === "flaky" ? "An attempt that passed" : "The case's session"}
        options={builds.filter((other, i) => other !== build && row.results[i]?.attempts.length)}
        onChange={setBaseline}
      />
      <Loaded query={steps}>{(diff) => <StepDiff of={diff} />}</Loaded>
    </Card>
  );
}
