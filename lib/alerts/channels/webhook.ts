import type { Format } from "./format";

export const webhook: Format<unknown> = {
  kinds: ["firing", "resolved"],
  body: ({ kind, acknowledgedBy: _, ...alert }) => ({ ...alert, state: kind }),
  // A 404 is often a deploy.
  isFinal: () => false,
};
