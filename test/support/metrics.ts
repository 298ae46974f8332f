/** The samples in an answer of /api/metrics, by series, less the `sendledger_` that each starts with. */
export const samplesIn = (text) =>
  Object.fromEntries(
    [...text.matchAll(/^sendledger_(\S+) (\S+)$/gm)].map(([, series, value]) => [series, Number(value)]),
  );
