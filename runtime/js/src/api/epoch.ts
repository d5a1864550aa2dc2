/** When every run begins: 2026-01-01T00:00:00Z. */
export const EPOCH_MS: number = Date.UTC(2026, 0, 1);
