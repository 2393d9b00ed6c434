import type { Schema } from "../../api/client";
import { seriesColor } from "../../lib/theme";

/** An agent has one colour throughout its session's page. */
export const agentColor = (session: Schema["SessionDetail"], agent: string): string =>
  seriesColor(Math.max(0, session.agents.indexOf(agent)));
