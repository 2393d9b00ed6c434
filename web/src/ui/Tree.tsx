import { ChevronRight } from "lucide-react";
import { use, useMemo, type ReactNode } from "react";
import { count, plural } from "../lib/format";
import { useKept } from "../lib/kept";
import { inlineImage, Picture } from "./images";
import { Shortened } from "./Shortened";
import { holds, Marked, Sought } from "./sought";

/** A JSON value. It keeps its source, so that large numbers and repeated keys stay as they were sent. */
export interface Value {
  key?: string;
  source: string;
  /** Those of an object or an array that is not empty. */
  items?: Value[];
  /** How many values it is made of. */
  size: number;
}

const tokens = /"[^"\\]*(?:\\.[^"\\]*)*"|[{[]\s*[}\]]|[{}[\]:]|[^\s{}[\],:"]+/g;
const MAX_CHARACTERS = 8_000_000;
const MAX_VALUES = 200_000;

/** Reads a JSON object or array that holds something. */
export function parseTree(text: string): Value | undefined {
  if (text.length > MAX_CHARACTERS || !/^\s*[{[]/.test(text)) return undefined;
  try {
    JSON.parse(text);
    return treeOf(text);
  } catch {
    return undefined;
  }
}

function treeOf(json: string): Value | undefined {
  const open: { key?: string; start: number; before: number; items: Value[] }[] = [];
  let key: string | undefined;
  let last: Value | undefined;
  let values = 0;
  for (const { 0: token, index } of json.matchAll(tokens)) {
    if (values > MAX_VALUES) return undefined;
    if (token === ":") {
      key = JSON.parse(open.at(-1)?.items.pop()?.source ?? "");
      values--;
      continue;
    }
    if (token === "{" || token === "[") {
      open.push({ key, start: index, before: values++, items: [] });
    } else {
      const closed = token === "}" || token === "]" ? open.pop() : undefined;
      last = closed
        ? { key: closed.key, source: json.slice(closed.start, index + 1), items: closed.items, size: values - closed.before }
        : { key, source: token, size: 1 };
      values += closed ? 0 : 1;
      open.at(-1)?.items.push(last);
    }
    key = undefined;
  }
  return last?.items && last;
}

// A value of up to so many starts open, as does the first item of a list: it shows what the others are like.
const SMALL = 40;
const MAX_OPEN_DEPTH = 12;
const PAGE = 100;

interface NodeProps {
  value: Value;
  /** The positions that lead to it. */
  path: number[];
  unfolded: boolean;
  comma?: boolean;
}

/** JSON whose objects and lists fold. A string that is JSON itself unfolds too. */
export function Tree({ of }: { of: Value }): ReactNode {
  return (
    <div className="tree">
      <Node value={of} path={[of.source.length]} unfolded />
    </div>
  );
}

function Node({ value, ...props }: NodeProps): ReactNode {
  const text = useMemo(() => (value.source.startsWith('"') ? (JSON.parse(value.source) as string) : undefined), [value]);
  const inner = useMemo(() => (text ? parseTree(text) : undefined), [text]);
  if (value.items || inner) return <Branch value={inner ? { ...inner, key: value.key } : value} {...props} />;
  const image = text && inlineImage(text);
  return (
    <div>
      <Key of={value} />
      {image ? (
        <Picture src={image} label={value.key ?? "Image"} />
      ) : text === undefined ? (
        <span className="literal">
          <Marked text={value.source} />
        </span>
      ) : (
        <>
          &quot;
          <Shortened text={text} length={1500} />
          &quot;
        </>
      )}
      {props.comma && !image && ","}
    </div>
  );
}

function Key({ of: { key } }: { of: Value }): ReactNode {
  return (
    key !== undefined && (
      <>
        <span className="key">
          <Marked text={`"${key}"`} />
        </span>
        {": "}
      </>
    )
  );
}

function Branch({ value, path, unfolded, comma }: NodeProps): ReactNode {
  const sought = use(Sought);
  const { items = [], source } = value;
  const found = useMemo(() => (sought ? items.findIndex((item) => holds(sought, item.key, item.source)) : -1), [sought, items]);
  const [open, setOpen] = useKept(`open ${path}`, path.length <= MAX_OPEN_DEPTH && (unfolded || found >= 0));
  const [shown, setShown] = useKept(`shown ${path}`, PAGE);
  const isList = source.startsWith("[");
  const closing = `${isList ? "]" : "}"}${comma ? "," : ""}`;
  const node = (item: Value, i: number): ReactNode => (
    <Node
      key={i}
      value={item}
      path={[...path, i]}
      unfolded={value.size <= SMALL || (isList ? i === 0 : item.size <= SMALL || items.length <= 3)}
      comma={i < items.length - 1}
    />
  );
  return (
    <div>
      <button className="branch" aria-expanded={open} aria-label={value.key ?? (isList ? "List" : "Object")} onClick={() => setOpen(!open)}>
        <ChevronRight className="chevron" />
        <Key of={value} />
        {source[0]}
        {!open && (
          <>
            <span className="muted"> {plural(items.length, isList ? "item" : "field")} </span>
            {closing}
          </>
        )}
      </button>
      {open && (
        <>
          <div className="items">
            {items.slice(0, shown).map(node)}
            {items.length > shown && (
              <button className="link small" onClick={() => setShown(shown + 10 * PAGE)}>
                Show more of {count(items.length - shown)}
              </button>
            )}
            {found >= shown && node(items[found] as Value, found)}
          </div>
          {closing}
        </>
      )}
    </div>
  );
}
