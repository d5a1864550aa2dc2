import { cloudflareTest } from "@cloudflare/vitest-plugin";

const { BARE_CONFIG, BARE_MAIN, BARE_MEASURE_MS } = process.env;

export default {
  plugins: [cloudflareTest({ main: BARE_MAIN, wrangler: { configPath: BARE_CONFIG }, remoteBindings: false })],
  define: { MEASURE_MS: BARE_MEASURE_MS },
  test: { testTimeout: 120_000 },
};
