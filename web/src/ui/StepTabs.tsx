import type { ReactNode } from "react";
import { intervals, type Step } from "../lib/periods";
import { Tabs } from "./controls";

const texts = { day: "By day (UTC)", hour: "By hour" };

export function StepTabs({ of }: { of: Step }): ReactNode {
  return <Tabs label="Step of the charts" value={of.interval} options={intervals} text={(step) => texts[step]} onChange={of.choose} />;
}
