import { piecesOf, placesIn, type Place } from "./sought";

/** As much of a rehype node as marking needs. */
interface Node {
  type: string;
  tagName?: string;
  properties?: object;
  value?: string;
  children?: Node[];
}

const isText = (node: Node): boolean => node.type === "text" || node.type === "raw";
const textsOf = (node: Node): Node[] => (isText(node) ? [node] : (node.children ?? []).flatMap(textsOf));

/** A rehype plugin that marks the sought words, which may run across elements. */
export function markText(sought?: RegExp): (tree: Node) => void {
  return (tree) => {
    const texts = sought ? textsOf(tree) : [];
    const places = placesIn(texts.map((node) => node.value).join(""), sought);
    let at = 0;
    for (const node of texts) {
      const text = node.value ?? "";
      const own = places
        .map(([start, end]): Place => [Math.max(start - at, 0), Math.min(end - at, text.length)])
        .filter(([start, end]) => start < end);
      at += text.length;
      // The line breaks between the rows of a list or a table can be in no element.
      if (own.length === 0 || /^\n+$/.test(text)) continue;
      const children = piecesOf(text, own).map((value, i): Node => {
        const piece = { type: "text", value };
        return i % 2 ? { type: "element", tagName: "mark", properties: {}, children: [piece] } : piece;
      });
      Object.assign(node, { type: "element", tagName: "span", properties: {}, children });
    }
  };
}
