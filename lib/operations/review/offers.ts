import { z } from "zod";
import { anyId } from "@/db/database";
import { type DeliveryRow, deliveries } from "@/db/schema/messages";
import { whyForbidden } from "@/lib/access/permissions";
import { DAY } from "@/lib/base/clock";
import { isProblem } from "@/lib/base/errors";
import type { Permission } from "@/lib/ledger/actor";
import { type Context, report } from "@/lib/ledger/context";
import type { ListedMessage, MessageView } from "@/lib/ledger/messages/views";
import { VERIFICATION_STREAM } from "@/lib/settings/streams";
import type { Action } from "./action";
import { planEach } from "./plan";

/** Who may take each action on one message. Its route admits by this too. */
export const MESSAGE_ACTIONS = {
  retry: ["support"],
  close: ["send", "support"],
  reopen: ["support"],
  mark_sent: ["support"],
} as const satisfies Record<string, readonly Permission[]>;
export type MessageAction = keyof typeof MESSAGE_ACTIONS;

export const offerView = z
  .object({
    action: z.string(),
    allowed: z.boolean().describe("The request would succeed, given the fields in `needs`."),
    why: z.string().nullable().describe("Why it is not allowed, or why it needs those fields."),
    needs: z.array(z.string()),
  })
  .meta({ id: "Offer" });
export type Offer = z.output<typeof offerView>;

/** For each field that a refusal may ask for, a value that a person could give. */
function standIns({ clock, settings, providers }: Context): Record<string, unknown> {
  return {
    acceptDuplicateRisk: true,
    expiresAt: clock.now() + DAY,
    stream: Object.entries(settings.streams).find(([name, { secret }]) => name !== VERIFICATION_STREAM && !secret)?.[0],
    provider: [...providers.keys()][0],
  };
}

/** Plans the action as its verb would, and again with each field that a refusal asks for. Gives an offer for each row. */
async function offer(
  ctx: Context,
  rows: readonly DeliveryRow[],
  asked: Action,
  reasons: readonly string[] = [],
): Promise<Map<string, Offer>> {
  const { action, withoutCopies, ...given } = asked;
  const values = standIns(ctx);
  const results = await planEach(ctx, rows, asked);
  const offers = new Map<string, Offer>();
  const wanting = new Map<string, { field: string; why: string; rows: DeliveryRow[] }>();
  for (const [index, row] of rows.entries()) {
    const result = results[index];
    const { message: why = "", details: { field = "" } = {} } = isProblem(result) ? result : {};
    if (!why) offers.set(row.id, { action, allowed: true, why: reasons.join(" ") || null, needs: Object.keys(given) });
    else if (values[field] === undefined || field in given)
      offers.set(row.id, { action, allowed: false, why, needs: [] });
    else wanting.set(why, { field, why, rows: [...(wanting.get(why)?.rows ?? []), row] });
  }
  for (const { field, why, rows: some } of wanting.values())
    for (const entry of await offer(ctx, some, { ...asked, [field]: values[field] }, [...reasons, why]))
      offers.set(...entry);
  return offers;
}

/** What this caller can do to each of these messages, by its id. */
export async function messageOffers(
  ctx: Context,
  rows: readonly DeliveryRow[],
  { withoutCopies = false } = {},
): Promise<Map<string, Offer[]>> {
  const offers = new Map(rows.map(({ id }): [string, Offer[]] => [id, []]));
  for (const action of Object.keys(MESSAGE_ACTIONS) as MessageAction[]) {
    const permitted = MESSAGE_ACTIONS[action].some((permission) => ctx.actor.permissions.includes(permission));
    const why = whyForbidden(ctx.actor, MESSAGE_ACTIONS[action]);
    const found = permitted ? await offer(ctx, rows, { action, withoutCopies }) : undefined;
    for (const [id, list] of offers) list.push(found?.get(id) ?? { action, allowed: false, why, needs: [] });
  }
  return offers;
}

export type Offered<Message = MessageView> = Message & { actions?: Offer[] };

/** For a list of messages with buttons. */
export function withOffers(
  ctx: Context,
  messages: readonly ListedMessage[],
  withoutCopies = false,
): Promise<Offered<ListedMessage>[]> {
  return report(ctx, async (read) => {
    const rows = await read.db
      .select()
      .from(deliveries)
      .where(
        anyId(
          deliveries.id,
          messages.map(({ id }) => id),
        ),
      );
    const offers = await messageOffers(read, rows, { withoutCopies });
    return messages.map((message) => ({ ...message, actions: offers.get(message.id) ?? [] }));
  });
}
