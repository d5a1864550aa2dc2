import { attempt, attemptAll, serve, unlikeEmulator } from "../../serve.ts";

export default serve<{ LIMITER: any; POINTS: AnalyticsEngineDataset }>({
  surface: { RateLimit: ({ env }) => env.LIMITER, AnalyticsEngineDataset: ({ env }) => env.POINTS },

  programs: {
    async "each key has its own count"({ env: { LIMITER }, id }) {
      // The emulator's windows follow the real clock, so try again if one ended meanwhile.
      for (;;) {
        const minute = Math.floor(Date.now() / 60_000);
        const options = [{ key: "a" }, { key: "a" }, { key: "b", delta: 3 }, { key: "a" }, { key: "a" }, { key: "b" }];
        const outcomes = await attemptAll(
          ...options.map((option) => () => LIMITER.limit({ ...option, key: `${id}${minute}${option.key}` })),
        );
        if (Math.floor(Date.now() / 60_000) === minute) return outcomes;
      }
    },

    "bad options": ({ env: { LIMITER } }) =>
      attemptAll(
        ...[undefined, "key", { key: 1 }, { key: null }, { id: "a" }, { delta: 0 }, { delta: -1 }, { delta: NaN }].map(
          (options) => () => LIMITER.limit(options),
        ),
      ),

    "a data point": ({ env: { POINTS } }) =>
      attemptAll(
        () => POINTS.writeDataPoint({ indexes: ["a"], blobs: ["b", null], doubles: [1] }),
        () => POINTS.writeDataPoint(),
      ),

    "a data point over the limits": unlikeEmulator(
      { threw: new TypeError("writeDataPoint(): Maximum of 1 indexes supported.") },
      ({ env }) => attempt(() => env.POINTS.writeDataPoint({ indexes: ["a", "b"] })),
    ),
  },
});
