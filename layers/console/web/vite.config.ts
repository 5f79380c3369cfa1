import { defineConfig } from "vite";

export default defineConfig({
  base: "./",
  html: { cspNonce: "NONCE-OF-THE-PAGE" },
  build: {
    outDir: "../built/bundle",
    emptyOutDir: true,
    assetsInlineLimit: 0, // the Content-Security-Policy allows no data: address
    chunkSizeWarningLimit: 800,
    rolldownOptions: { checks: { moduleLevelDirective: false, pluginTimings: false } },
  },
});
