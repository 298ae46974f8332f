import type { BULK_ACTIONS } from "@/db/schema/bulk";
import type { DeliveryRow } from "@/db/schema/messages";
import type { Rerendered } from "@/lib/ledger/messages/write-messages";
import type { Step } from "@/lib/policy/delivery";

/** What a person asks for, on one message or on many. */
export interface Action {
  action: (typeof BULK_ACTIONS)[number];
  provider?: string;
  stream?: string;
  expiresAt?: number;
  sendNow?: boolean;
  acceptDuplicateRisk?: boolean;
  note?: string;
  /** It is about one person, and not about everyone that their mail went to. */
  withoutCopies?: boolean;
}

/** What an action does to one address. */
export interface Planned {
  step: Step<DeliveryRow>;
  /** What must follow for other addresses of its message, since they share a content or a request. */
  alongside?: Step<DeliveryRow>[];
  rerendered?: Rerendered;
}

/** Throws the refusal, if there is one. `together` has the ids of all the addresses that the action takes. */
export type Planner = (row: DeliveryRow, together: ReadonlySet<string>) => Planned;

export const hasFailed = ({ state }: DeliveryRow): boolean =>
  state === "needs_review" || state === "undeliverable" || state === "unconfirmed";

/** The addresses that an action on this id takes. A copy's id names that address alone. */
export function addressesNamedBy(
  row: DeliveryRow,
  company: readonly DeliveryRow[],
  { action, withoutCopies }: Action,
): DeliveryRow[] {
  // Guard: an action on a copy takes no other address.
  if (withoutCopies || row.copyOf !== null) return [row];
  const everyone = [row, ...company.filter(({ copyOf }) => copyOf === row.id)];
  if (action === "close" || action === "reopen" || action === "mark_sent") return everyone;
  // A new route, expiry, schedule or content for mail that still waits is meant for all who wait.
  const waiting = action === "suppress" ? [] : everyone.filter(({ state }) => state === "pending_delivery");
  const taken = [...everyone.filter(hasFailed), ...waiting];
  return taken.length > 0 ? taken : [row];
}
