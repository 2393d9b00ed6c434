import type { AnswerForm } from "./answer";

interface Example {
  name: string;
  form: AnswerForm;
  query: string;
}

export const examples: [Example, ...Example[]] = [
  {
    name: "Cost by model",
    form: "table",
    query: `SELECT name AS model, count() AS calls, sum(input_tokens) AS input, sum(output_tokens) AS output, sum(cost_usd) AS usd
FROM calls
WHERE kind = 'model' AND started > now() - INTERVAL 30 DAY
GROUP BY model ORDER BY usd DESC`,
  },
  {
    name: "Outcomes by day",
    form: "bars",
    query: `SELECT toDate(started) AS day, outcome, count() AS sessions
FROM sessions
WHERE started > now() - INTERVAL 30 DAY
GROUP BY day, outcome ORDER BY day, outcome`,
  },
  {
    name: "Slow and failing tools",
    form: "table",
    query: `SELECT name AS tool, count() AS calls, countIf(failed) AS failures, quantile(0.95)(duration_ms) AS p95_ms
FROM calls
WHERE kind = 'tool' AND started > now() - INTERVAL 30 DAY
GROUP BY tool ORDER BY p95_ms DESC LIMIT 50`,
  },
  {
    name: "Costliest sessions",
    form: "table",
    query: `SELECT session_id, service, user, outcome, cost_usd
FROM sessions
ORDER BY cost_usd DESC LIMIT 20`,
  },
  {
    name: "Scores by build",
    form: "table",
    query: `SELECT service, build, scores.name AS score, avg(value) AS mean, count() AS sessions
FROM scores JOIN sessions USING session_id
WHERE latest AND value IS NOT NULL
GROUP BY ALL ORDER BY ALL`,
  },
  {
    name: "Findings by rule",
    form: "table",
    query: `SELECT rule, severity, uniqExact(session_id) AS sessions, sum(wasted_usd) AS usd
FROM findings
GROUP BY ALL ORDER BY sessions DESC`,
  },
];
