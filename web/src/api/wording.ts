import { sentence } from "../lib/format";
import type { components } from "./schema";

// The messages of the API's validator, huma, each with what a person is told. The first that fits is used.
const wordings: [RegExp, string][] = [
  [/^expected (array )?length >= 1$/, "cannot be empty"],
  [/^expected length >= (.*)/, "needs at least $1 characters"],
  [/^expected length <= (.*)/, "can have at most $1 characters"],
  [/^expected array length >= (.*)/, "needs at least $1 entries"],
  [/^expected array length <= (.*)/, "can have at most $1 entries"],
  [/^expected number >= /, "must be at least "],
  [/^expected number <= /, "must be at most "],
  [/^expected number > /, "must be more than "],
  [/^expected number < /, "must be less than "],
  [/^(expected|invalid) integer$/, "must be a whole number"],
  [/^(expected number|invalid float)$/, "must be a number"],
  [/^expected string to be RFC 3986.*/, "must be an address such as https://example.com"],
  [/^expected string to match pattern .*/, "has characters that are not allowed"],
  [/^(expected required property|required \w+ parameter is missing).*/, "is missing"],
  [/^expected (string to be |value to be )?/, "must be "],
];

/** Turns "body.name: expected length <= 60" into "Name can have at most 60 characters." */
export function inPlainWords({ location = "", message = "" }: components["schemas"]["ErrorDetail"]): string {
  const place = location.replace(/\[\d+\]/g, "").split(".");
  const field = sentence(/required property (\S+)/.exec(message)?.[1] ?? place.slice(1).at(-1) ?? "");
  const wording = wordings.find(([pattern]) => pattern.test(message));
  if (wording) return `${field || "The value"} ${message.replace(...wording)}.`;
  return field ? `${field}: ${message}` : message;
}
