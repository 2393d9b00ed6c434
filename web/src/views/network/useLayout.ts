import { keepPreviousData, useQuery, type UseQueryResult } from "@tanstack/react-query";
import { useMemo, useState } from "react";
import { edgeId, type Layout, type Network, type Shape } from "./model";

/** Lays a network out off the main session, and again only when its nodes or edges change. */
export function useLayout({ nodes, edges }: Network): UseQueryResult<Layout> {
  const [aspect] = useState(() => (innerWidth > 800 ? innerWidth - 190 : innerWidth) / Math.max(200, innerHeight - 140));
  const shape: Shape = useMemo(
    () => ({
      aspect,
      nodes: nodes.map(({ id, kind, name, service }) => ({ id, kind, name, service })),
      edges: edges.map((edge) => ({ id: edgeId(edge), from: edge.from, to: edge.to, kind: edge.kind })),
    }),
    [nodes, edges, aspect],
  );
  const key = useMemo(() => JSON.stringify(shape), [shape]);
  return useQuery({
    queryKey: ["layout", key],
    staleTime: "static",
    structuralSharing: false,
    placeholderData: keepPreviousData,
    queryFn: ({ signal }) => {
      const worker = new Worker(new URL("./layout.worker.ts", import.meta.url), { type: "module" });
      signal.addEventListener("abort", () => worker.terminate());
      return new Promise<Layout>((resolve, reject) => {
        worker.onmessage = (event: MessageEvent<Layout>) => resolve(event.data);
        worker.onerror = (event) => reject(new Error(event.message || "The layout's code could not be fetched."));
        worker.postMessage(shape);
      }).finally(() => worker.terminate());
    },
  });
}
