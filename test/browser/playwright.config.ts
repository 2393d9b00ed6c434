import { defineConfig } from "@playwright/test";
import { execFileSync } from "node:child_process";

const chromium = process.env.CHROMIUM || execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim();

export default defineConfig({
  testMatch: process.env.BENCH ? "*.bench.ts" : "*.spec.ts",
  workers: process.env.BENCH ? 1 : 2,
  reporter: "list",
  timeout: 120_000,
  expect: { timeout: 20_000 },
  use: {
    baseURL: process.env.SYNAPSEE_URL,
    viewport: { width: 1366, height: 800 },
    actionTimeout: 20_000,
    screenshot: "only-on-failure",
    reducedMotion: "reduce",
    launchOptions: { executablePath: chromium, args: ["--disable-gpu", "--disable-quic"] },
  },
});
