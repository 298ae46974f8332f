import type { Fate } from "@/lib/intake/messages/fates";
import type { MessageState } from "@/lib/policy/vocabulary";

export const GROUPINGS = ["day", "app", "stream", "template", "provider"] as const;
export type Grouping = (typeof GROUPINGS)[number];

export interface ColumnFilter {
  sent?: true;
  fate?: Fate;
  state?: readonly MessageState[];
}

/** Each column of a report, as the filter of `GET /messages` that lists its rows. The query and the page's links both read these. */
export const COLUMN_FILTERS = {
  total: {},
  sent: { sent: true },
  delivered: { fate: "delivered" },
  bounced: { fate: "bounced" },
  refused: { fate: "refused" },
  complaints: { fate: "complaints" },
  needsReview: { state: ["needs_review"] },
  waiting: { state: ["pending_delivery", "sending", "unconfirmed"] },
  closed: { state: ["closed"] },
} as const satisfies Record<string, ColumnFilter>;

export type ColumnName = keyof typeof COLUMN_FILTERS;
export const COLUMN_NAMES = Object.keys(COLUMN_FILTERS) as ColumnName[];
