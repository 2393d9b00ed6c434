// OpenTelemetry set-up for the Vercel AI SDK.

import { LegacyOpenTelemetry, OpenTelemetry } from "@ai-sdk/otel";
import { registerTelemetry } from "ai";

import { exportSpans } from "./telemetry.js";

export const provider = exportSpans("vercel-ai-example");
registerTelemetry(
  process.env.AI_TELEMETRY === "legacy" ? new LegacyOpenTelemetry() : new OpenTelemetry({ runtimeContext: true }),
);
