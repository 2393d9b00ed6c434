import react from "@vitejs/plugin-react";
import { defineConfig } from "vite";

export default defineConfig({
  plugins: [react()],
  build: {
    outDir: "static/app",
    // The content security policy allows no data: URLs.
    assetsInlineLimit: 0,
    // The first browsers with light-dark().
    target: ["chrome123", "firefox120", "safari17.5"],
    // For deploy/notices. It goes to a folder with a dot, which the binary does not embed.
    license: true,
    reportCompressedSize: false,
  },
  server: { proxy: { "/api": { target: process.env.SYNAPSEE_SERVER ?? "http://127.0.0.1:8080" } } },
});
