import { anyId } from "@/db/database";
import { insertRows } from "@/db/rows";
import { type DeliveryRow, deliveries } from "@/db/schema/messages";
import type { SuppressionRow } from "@/db/schema/suppressions";
import type { VerificationRow } from "@/db/schema/verifications";
import { webhooks } from "@/db/schema/webhooks";
import { iso } from "@/lib/base/clock";
import { newId } from "@/lib/base/ids";
import { partsOf } from "@/lib/policy/apps";
import { messageIdOf } from "@/lib/policy/request";
import { VERIFICATION_STREAM } from "@/lib/settings/streams";
import { matchesType, type WebhookSettings } from "@/lib/settings/webhooks";
import { SYSTEM } from "./actor";
import type { Context } from "./context";
import { presentVerification, readMessages } from "./messages/present";
import { presentSuppression } from "./suppressions/suppression-view";

export interface VerificationNotice {
  type: `verification.${string}`;
  verification: VerificationRow;
}

interface Topic {
  type: string;
  /** Null concerns what all apps share, which no app's own endpoint hears of. */
  app: string | null;
  /** Null concerns every stream. */
  stream: string | null;
}

interface Notice extends Topic {
  data: { id: string };
}

export const endpointId = ({ vault }: Context, { url, app }: WebhookSettings): string =>
  vault.hash("reference", app ? `${app} ${url}` : url);

/** Suppressions carry full addresses, so `*` does not ask for them: an endpoint must name them. */
export function subscribersOf({ settings }: Context, { type, app, stream }: Topic): WebhookSettings[] {
  const matches = (pattern: string): boolean =>
    matchesType(pattern, type) && !(pattern === "*" && type.startsWith("suppression."));
  return settings.webhooks.filter(
    ({ events, streams, app: own = app }) =>
      own === app && events.some(matches) && (stream === null || (streams?.includes(stream) ?? true)),
  );
}

function eventFor({ copyOf, state }: DeliveryRow): string | null {
  if (copyOf) return state === "needs_review" || state === "undeliverable" ? "message.copy_failed" : null;
  return state === "pending_delivery" || state === "sending" ? null : `message.${state}`;
}

async function messageNotices(ctx: Context, moved: readonly DeliveryRow[]): Promise<Notice[]> {
  // By type and message, so that copies which fail together are told of once.
  const wanted = new Map<string, { type: string; id: string }>();
  for (const delivery of moved) {
    const [type, id] = [eventFor(delivery), messageIdOf(delivery)];
    if (type && subscribersOf(ctx, { type, app: delivery.app, stream: delivery.stream }).length > 0)
      wanted.set(type + id, { type, id });
  }
  const views = await readMessages(
    ctx,
    [...wanted.values()].map(({ id }) => id),
  );
  return [...wanted.values()].flatMap(({ type, id }) => {
    const data = views.get(id);
    return data ? { type, app: data.app, stream: data.stream, data } : [];
  });
}

async function verificationNotices(ctx: Context, notices: readonly VerificationNotice[]): Promise<Notice[]> {
  const wanted = notices.filter(
    ({ type, verification: { app } }) => subscribersOf(ctx, { type, app, stream: VERIFICATION_STREAM }).length > 0,
  );
  if (wanted.length === 0) return [];
  const rows = await ctx.db
    .select()
    .from(deliveries)
    .where(
      anyId(
        deliveries.id,
        wanted.map(({ verification }) => verification.messageId),
      ),
    );
  const byId = new Map(rows.map((row) => [row.id, row]));
  return wanted.flatMap(({ type, verification }) => {
    const newest = byId.get(verification.messageId);
    const proved = type === "verification.verified" && { email: ctx.vault.open(verification.envelope).email };
    return newest
      ? [
          {
            type,
            app: verification.app,
            stream: VERIFICATION_STREAM,
            data: { ...presentVerification(ctx, verification, newest), ...proved },
          },
        ]
      : [];
  });
}

function suppressionNotices(ctx: Context, entries: readonly SuppressionRow[]): Notice[] {
  return entries.flatMap((entry) => {
    const { address, observed, liftedAt } = entry;
    const { app = null, name: stream = null } = entry.stream ? partsOf(entry.stream) : {};
    const type = liftedAt === null ? "suppression.added" : "suppression.lifted";
    if (!address || observed || subscribersOf(ctx, { type, app, stream }).length === 0) return [];
    const { liftingAtProviders, providerLifts, ...shown } = presentSuppression(ctx, entry);
    return { type, app, stream, data: { ...shown, email: ctx.vault.open(address) } };
  });
}

export async function writeWebhooks(
  tx: Context,
  moved: readonly DeliveryRow[],
  told: readonly VerificationNotice[],
  entries: readonly SuppressionRow[],
): Promise<void> {
  if (tx.settings.webhooks.length === 0) return;
  // The app reads these, whoever caused them.
  const ctx = { ...tx, actor: SYSTEM };
  const now = ctx.clock.now();
  const notices = [
    ...(await messageNotices(ctx, moved)),
    ...(await verificationNotices(ctx, told)),
    ...suppressionNotices(ctx, entries),
  ];
  const rows = notices.flatMap(({ data, ...topic }) => {
    const { type } = topic;
    const payload = ctx.vault.seal({ type, timestamp: iso(now), data });
    return subscribersOf(ctx, topic).map((subscriber) => ({
      id: newId(now),
      createdAt: now,
      endpoint: endpointId(ctx, subscriber),
      type,
      subjectId: data.id,
      payload,
      dueAt: now,
    }));
  });
  const fields = ["id", "createdAt", "endpoint", "type", "subjectId", "payload", "dueAt"] as const;
  if (rows.length > 0) await ctx.db.execute(insertRows(webhooks, rows, fields));
}
