import { clip } from "../../lib/format";
import { seriesColor } from "../../lib/theme";
import type { Series } from "../../ui/Chart";
import { asText } from "../../ui/text";
import { isNumeric, type Answer } from "./answer";

// There are so many colours.
const MOST_SERIES = 8;
const MOST_PLACES = 1000;

/**
 * Makes series of an answer, or says why it cannot. The first column names the places. Each further numeric column is a series;
 * if there is one, beside one other column, each value of that is a series.
 */
export function plotOf({ columns, types, rows }: Answer): { labels: string[]; series: Series[] } | string {
  const rest = columns.map((_, i) => i).slice(1);
  const numeric = rest.filter((i) => isNumeric(types[i]));
  if (numeric.length === 0) return "A chart needs a first column for its labels, and then a column of numbers.";
  const split = numeric.length === 1 && rest.length === 2 ? rest.find((i) => i !== numeric[0]) : undefined;

  const places = [...new Set(rows.map((row) => asText(row[0])))];
  if (places.length > MOST_PLACES) return `A chart has room for ${MOST_PLACES} labels: group the rows more coarsely.`;
  const isTime = /Date/.test(types[0] ?? "");
  if (isTime) places.sort();
  const placeOf = new Map(places.map((place, i) => [place, i]));
  const series = new Map<string, (number | null)[]>();
  const seen = new Set<string>();
  for (const row of rows) {
    const key = JSON.stringify([row[0], split && row[split]]);
    if (seen.has(key)) return `Several rows have the label ${clip(asText(row[0]), 60)}: group them, so that each has one.`;
    seen.add(key);
    for (const i of numeric) {
      const name = split ? asText(row[split]) || "(empty)" : (columns[i] ?? "");
      const values = series.get(name) ?? places.map(() => null);
      values[placeOf.get(asText(row[0])) ?? 0] = row[i] === null ? null : Number(row[i]);
      series.set(name, values);
    }
    if (series.size > MOST_SERIES) return `A chart has room for ${MOST_SERIES} series: select fewer.`;
  }
  const named = [...series];
  if (split) named.sort(([a], [b]) => a.localeCompare(b)); // rows come in any order, and colours should stay
  return {
    labels: places.map((place) => (isTime ? shortTime(place) : clip(place || "(empty)", 24))),
    series: named.map(([name, values], i) => ({ name, values, color: seriesColor(i) })),
  };
}

const shortTime = (time: string): string => time.replace(/T00:00:00(\.0+)?Z$/, "").replace(/T(\d\d:\d\d)(:00(\.0+)?)?/, " $1");
