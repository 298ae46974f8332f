import { and, desc, eq, lt, type SQL, sql } from "drizzle-orm";
import { z } from "zod";
import { type WebhookRow, webhooks } from "@/db/schema/webhooks";
import { iso } from "@/lib/base/clock";
import { isId } from "@/lib/base/ids";
import { textInput } from "@/lib/base/parse";
import { redact } from "@/lib/base/redact";
import { type Context, report } from "@/lib/ledger/context";
import { noSuch } from "@/lib/ledger/deliveries/lock";
import type { MessageView, VerificationView } from "@/lib/ledger/messages/views";
import { type Page, pageQuery, toPage } from "@/lib/ledger/page";
import type { SuppressionView } from "@/lib/ledger/suppressions/suppression-view";
import { endpointsOf } from "./endpoints";

const state = z.enum(webhooks.state.enumValues);

export const webhookQuery = pageQuery.extend({
  state: state.optional(),
  type: textInput(100).optional(),
  endpoint: textInput(100).optional(),
  subjectId: z.guid().optional(),
  messageId: z.guid().optional().describe("Those about this message, or about its verification."),
});

export const webhookView = z
  .object({
    id: z.uuid().describe("Sent as `webhook-id`."),
    type: z.string(),
    subjectId: z.uuid().describe("The message or verification that it is about."),
    messageId: z.uuid().nullable().describe("That message, or the verification's newest at the time."),
    addressMasked: z.string().nullable(),
    reference: z.string().nullable(),
    endpoint: z.string(),
    host: z.string().nullable().describe("Null once the endpoint has left the settings."),
    label: z.string().nullable().describe("Its endpoint's. Null like `host`."),
    state,
    attemptCount: z.int().describe("Those before a replay too."),
    lastStatus: z.int().nullable(),
    lastError: z.string().nullable(),
    attemptedAt: z.iso.datetime().nullable(),
    nextAttemptAt: z.iso.datetime().nullable(),
    createdAt: z.iso.datetime(),
  })
  .meta({ id: "Webhook" });
export type WebhookView = z.output<typeof webhookView>;

export const webhookDetailView = webhookView.extend({
  payload: z.string().describe("As JSON text, with addresses masked."),
  attempts: z
    .array(z.object({ at: z.iso.datetime(), status: z.int().nullable(), error: z.string().nullable() }))
    .describe("The oldest first."),
});
export type WebhookDetail = z.output<typeof webhookDetailView>;

/** A payload's data is a message, a verification or a suppression. */
type About = Partial<
  Pick<MessageView, "id" | "toMasked" | "reference"> &
    Pick<VerificationView, "emailMasked" | "delivery"> &
    Pick<SuppressionView, "addressMasked">
>;

function aboutWhom(data: About): Pick<WebhookView, "messageId" | "addressMasked" | "reference"> {
  return {
    messageId: (data.toMasked ? data.id : data.delivery?.messageId) ?? null,
    addressMasked: data.toMasked ?? data.emailMasked ?? data.addressMasked ?? null,
    reference: data.reference ? redact(data.reference) : null,
  };
}

const isAbout = (messageId: string): SQL => sql`${webhooks.subjectId} = any(array(
  select unnest(array[coalesce(copy_of, id), verification_id]) from deliveries where id = ${messageId}))`;

export function presentWebhook(
  ctx: Context,
  { payload, attempts: _, attemptsBeforeReplay, dueAt, attemptedAt, createdAt, ...row }: WebhookRow,
): WebhookView {
  const { host = null, label = null } = endpointsOf(ctx).find(({ id }) => id === row.endpoint) ?? {};
  return {
    ...row,
    ...aboutWhom(ctx.vault.open(payload).data),
    attemptCount: attemptsBeforeReplay + row.attemptCount,
    host,
    label,
    attemptedAt: iso(attemptedAt),
    nextAttemptAt: iso(dueAt),
    createdAt: iso(createdAt),
  };
}

export async function listWebhooks(
  ctx: Context,
  { limit, cursor, messageId, ...filter }: z.output<typeof webhookQuery>,
): Promise<Page<WebhookView>> {
  const fields = ["state", "type", "endpoint", "subjectId"] as const;
  const matches = and(
    cursor ? lt(webhooks.id, cursor) : undefined,
    messageId ? isAbout(messageId) : undefined,
    ...fields.map((field) => (filter[field] ? eq(webhooks[field], filter[field]) : undefined)),
  );
  const rows = await report(ctx, ({ db }) =>
    db
      .select()
      .from(webhooks)
      .where(matches)
      .orderBy(desc(webhooks.id))
      .limit(limit + 1),
  );
  return toPage(
    rows.map((row) => presentWebhook(ctx, row)),
    limit,
  );
}

export async function readWebhookRow({ db }: Context, id: string): Promise<WebhookRow> {
  const [row] = isId(id) ? await db.select().from(webhooks).where(eq(webhooks.id, id)) : [];
  if (!row) throw noSuch("webhook");
  return row;
}

export async function getWebhook(ctx: Context, id: string): Promise<WebhookDetail> {
  const row = await readWebhookRow(ctx, id);
  return {
    ...presentWebhook(ctx, row),
    attempts: row.attempts.map((attempt) => ({ ...attempt, at: iso(attempt.at) })),
    payload: redact(JSON.stringify(ctx.vault.open(row.payload), null, 2)),
  };
}
