import { useQuery, type UseQueryResult } from "@tanstack/react-query";
import { api, body, type Schema } from "../../api/client";

export type Answer = Schema["SQLResult"];
export type Saved = Schema["SavedQuery"];

export const forms = ["table", "bars", "lines"] as const;
export type AnswerForm = (typeof forms)[number];

/** Runs a query. It may be slow, so only a change or a request runs it again. */
export function useAnswer(query: string, enabled = true): UseQueryResult<Answer> {
  return useQuery({
    queryKey: ["sql", query],
    queryFn: ({ signal }) => body(api.POST("/api/v1/sql", { body: { query }, signal })),
    enabled,
    retry: false,
    refetchOnWindowFocus: false,
  });
}

export const isNumeric = (type = ""): boolean => /^((LowCardinality|Nullable)\()*(U?Int|B?Float|Decimal)/.test(type);

const precise = new Intl.NumberFormat(undefined, {
  maximumSignificantDigits: 4,
  maximumFractionDigits: 2,
  roundingPriority: "morePrecision",
});

/** A whole number may be a year or an id, so it stays as it is. JSON has rounded one that is not safe. */
export const numberText = (value: number): string =>
  Number.isSafeInteger(value) ? String(value) : (Number.isInteger(value) ? "≈" : "") + precise.format(value);
