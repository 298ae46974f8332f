import { and, desc, eq, lt } from "drizzle-orm";
import { z } from "zod";
import { type WebhookRow, webhooks } from "@/db/schema/webhooks";
import { iso } from "@/lib/base/clock";
import { isId } from "@/lib/base/ids";
import { textInput } from "@/lib/base/parse";
import { redact } from "@/lib/base/redact";
import { type Context, report } from "@/lib/ledger/context";
import { noSuch } from "@/lib/ledger/lock";
import { type Page, pageQuery, toPage } from "@/lib/ledger/page";
import { endpointsOf } from "./endpoints";

const state = z.enum(webhooks.state.enumValues);

export const webhookQuery = pageQuery.extend({
  state: state.optional(),
  type: textInput(100).optional(),
  endpoint: textInput(100).optional(),
  subjectId: z.guid().optional(),
});

export const webhookView = z
  .object({
    id: z.uuid().describe("Sent as `webhook-id`."),
    type: z.string(),
    subjectId: z.uuid().describe("The message or verification that it is about."),
    endpoint: z.string(),
    host: z.string().nullable().describe("Null once the endpoint has left the settings."),
    label: z.string().nullable().describe("Its endpoint's. Null like `host`."),
    state,
    attemptCount: z.int(),
    lastStatus: z.int().nullable(),
    lastError: z.string().nullable(),
    attemptedAt: z.iso.datetime().nullable(),
    nextAttemptAt: z.iso.datetime().nullable(),
    createdAt: z.iso.datetime(),
  })
  .meta({ id: "Webhook" });
export type WebhookView = z.output<typeof webhookView>;

export function presentWebhook(
  ctx: Context,
  { payload: _, dueAt, attemptedAt, createdAt, ...row }: WebhookRow,
): WebhookView {
  const { host = null, label = null } = endpointsOf(ctx).find(({ id }) => id === row.endpoint) ?? {};
  return { ...row, host, label, attemptedAt: iso(attemptedAt), nextAttemptAt: iso(dueAt), createdAt: iso(createdAt) };
}

export async function listWebhooks(
  ctx: Context,
  { limit, cursor, ...filter }: z.output<typeof webhookQuery>,
): Promise<Page<WebhookView>> {
  const fields = ["state", "type", "endpoint", "subjectId"] as const;
  const matches = and(
    cursor ? lt(webhooks.id, cursor) : undefined,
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

export async function getWebhook(ctx: Context, id: string): Promise<WebhookView & { payload: string }> {
  const row = await readWebhookRow(ctx, id);
  return { ...presentWebhook(ctx, row), payload: redact(JSON.stringify(ctx.vault.open(row.payload), null, 2)) };
}
