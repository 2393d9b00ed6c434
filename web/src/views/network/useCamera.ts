import { select } from "d3-selection";
import { zoom, zoomIdentity, zoomTransform, type D3ZoomEvent, type ZoomTransform } from "d3-zoom";
import { useLayoutEffect, useMemo, useRef, useState, type RefObject } from "react";
import type { Box } from "./model";

export interface View {
  transform: ZoomTransform;
  width: number;
  height: number;
}

interface Camera {
  /** Shows a box, as large as fits. The camera stays on it through changes of size, until the person pans or zooms. */
  frame: (box: Box) => void;
  zoomBy: (factor: number) => void;
  /** Whether the person has panned or zoomed since the last frame. */
  moved: () => boolean;
}

const MARGIN = 16;
const LEGEND = 36;

export function useCamera(svg: RefObject<SVGSVGElement | null>): [View, Camera] {
  const [view, setView] = useState<View>({ transform: zoomIdentity, width: 0, height: 0 });
  const framed = useRef<Box>(undefined);
  const [behaviour] = useState(() => zoom<SVGSVGElement, unknown>().scaleExtent([0.02, 3]).clickDistance(4));

  const camera = useMemo((): Camera => {
    return {
      frame(box) {
        const element = svg.current as SVGSVGElement;
        const [width, height] = [element.clientWidth, element.clientHeight - LEGEND];
        const scale = Math.max(0.02, Math.min((width - 2 * MARGIN) / box.width, (height - 2 * MARGIN) / box.height, 1.25));
        framed.current = box;
        const centred = zoomIdentity.translate(width / 2, height / 2).scale(scale);
        behaviour.transform(select(element), centred.translate(-box.x - box.width / 2, -box.y - box.height / 2));
      },
      zoomBy(factor) {
        framed.current = undefined;
        behaviour.scaleBy(select(svg.current as SVGSVGElement), factor);
      },
      moved: () => framed.current === undefined,
    };
  }, [svg, behaviour]);

  useLayoutEffect(() => {
    const element = svg.current as SVGSVGElement;
    const report = (): void => setView({ transform: zoomTransform(element), width: element.clientWidth, height: element.clientHeight });
    behaviour.on("zoom", (event: D3ZoomEvent<SVGSVGElement, unknown>) => {
      if (event.sourceEvent) framed.current = undefined;
      report();
    });
    select(element).call(behaviour);
    const observer = new ResizeObserver(() => (framed.current ? camera.frame(framed.current) : report()));
    observer.observe(element);
    return () => observer.disconnect();
  }, [svg, behaviour, camera]);

  return [view, camera];
}
