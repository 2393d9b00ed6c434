import type { Group, Layout } from "./model";

const GAP = 18;

const widthOf = (row: Group[]): number => row.reduce((sum, group) => sum + group.width + GAP, -GAP);
const heightOf = (row: Group[]): number => Math.max(...row.map((group) => group.height));

/** Puts the boxes in rows, at the width that lets them be drawn largest, and stretches them to fill those rows. */
export function pack(groups: Group[], aspect: number): Layout {
  const tallestFirst = groups.toSorted((a, b) => b.height - a.height);
  const square = Math.sqrt(groups.reduce((sum, group) => sum + group.width * group.height, 0) * aspect);
  const tries = Array.from({ length: 30 }, (_, i) => {
    const rows: Group[][] = [];
    for (const group of tallestFirst) {
      const row = rows.find((other) => widthOf([...other, group]) <= square * (0.7 + i * 0.04));
      if (!row?.push(group)) rows.push([group]);
    }
    return { rows, width: Math.max(0, ...rows.map(widthOf)), height: rows.reduce((sum, row) => sum + heightOf(row) + GAP, -GAP) };
  });
  const { rows, width, height } = tries.reduce((a, b) =>
    Math.max(b.width / aspect, b.height) < Math.max(a.width / aspect, a.height) ? b : a,
  );

  // Spare height goes between the nodes, where their labels need it.
  const stretch = Math.min(Math.max(width / aspect / height, 1), 1.35);
  let y = 0;
  for (const row of rows) {
    const rowHeight = heightOf(row) * stretch;
    const spare = Math.min((width - widthOf(row)) / row.length, 0.6 * (widthOf(row) / row.length));
    let x = 0;
    for (const group of row.toSorted((a, b) => a.name.localeCompare(b.name))) {
      const top = y + (rowHeight - group.height * stretch) / 2;
      for (const point of [...group.spots, ...group.routes.flatMap((route) => route.via ?? [])]) {
        Object.assign(point, { x: x + spare / 2 + point.x - group.x, y: top + (point.y - group.y) * stretch });
      }
      Object.assign(group, { x, y, width: group.width + spare, height: rowHeight });
      x += group.width + GAP;
    }
    y += rowHeight + GAP;
  }
  return { x: 0, y: 0, width, height: y - GAP, groups };
}
