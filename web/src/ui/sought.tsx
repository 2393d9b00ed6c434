// The words that a search found, which texts mark and unfold. The server gives them as the text spells them.
import { createContext, use, useMemo, type ReactNode } from "react";
import { useParams } from "../lib/url";

export const Sought = createContext<RegExp | undefined>(undefined);

const address = String.raw`\]\([^)\s]*\)`;
const letter = String.raw`[\p{L}\p{N}\p{M}]`;
const unspaced = String.raw`[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}\p{So}]`;
const sign = String.raw`[+#%@\p{Sc}]`;
// A sign counts only where it touches a word. One that stands apart may be Markdown's, which is not shown.
const words = new RegExp(`${unspaced}|${sign}*(?:(?!${unspaced})${letter})+${sign}*`, "gu");
const gap = `(?:${address}|(?!${letter})[^]){0,200}?`;
const spacedLetter = new RegExp(`(?!${unspaced})${letter}`, "u");

/** Matches any of some terms, whatever markup is left between their words. */
export function soughtOf(terms: string[]): RegExp | undefined {
  const sources = terms
    .map((term) => term.replace(new RegExp(address, "g"), " ").match(words) ?? [])
    .map((parts) => parts.map((part) => part.replace(/[+$]/g, "\\$&")).join(gap))
    .filter(Boolean);
  return sources.length > 0 ? new RegExp(sources.join("|"), "giu") : undefined;
}

/** What the page's address asks to have marked. */
export function useSoughtParam(): RegExp | undefined {
  const terms = useParams().getAll("mark").join("\n");
  return useMemo(() => soughtOf(terms.split("\n")), [terms]);
}

export type Place = [start: number, end: number];

const MAX_PLACES = 200;

/** Where the words stand in a text in NFC: whole, or else within others. */
export function placesIn(text: string, sought?: RegExp): Place[] {
  const all: Place[] = [];
  for (const found of sought ? text.matchAll(sought) : []) {
    if (all.push([found.index, found.index + found[0].length]) === MAX_PLACES) break;
  }
  const whole = all.filter(([start, end]) => !spacedLetter.test(text.charAt(start - 1) + text.charAt(end)));
  return whole.length > 0 ? whole : all;
}

/** Whether any of some texts has the words. They may be JSON, at any depth. */
export function holds(sought: RegExp | undefined, ...texts: (string | undefined)[]): boolean {
  const unescaped = (text: string): string =>
    text.replace(/\\+(?:u([0-9a-f]{4})|[nrt])/gi, (_, code?: string) => (code ? String.fromCharCode(parseInt(code, 16)) : " "));
  return !!sought && texts.some((text) => text && [text, unescaped(text)].some((reading) => reading.normalize().search(sought) >= 0));
}

/** Cuts a text at some places. The odd pieces are those within them. */
export function piecesOf(text: string, places: Place[]): string[] {
  const cuts = [0, ...places.flat()];
  return cuts.map((cut, i) => text.slice(cut, cuts[i + 1]));
}

export function Marked({ text }: { text: string }): ReactNode {
  const sought = use(Sought);
  if (!sought) return text;
  const normal = text.normalize();
  return piecesOf(normal, placesIn(normal, sought)).map((piece, i) => (i % 2 ? <mark key={i}>{piece}</mark> : piece));
}
