import { and, desc, eq, gte, inArray, isNotNull, ne } from "drizzle-orm";
import { z } from "zod";
import { anyId, anyText } from "@/db/database";
import { type AttemptRow, attempts } from "@/db/schema/attempts";
import { audit } from "@/db/schema/audit";
import { type DeliveryRow, deliveries } from "@/db/schema/messages";
import { DAY, iso } from "@/lib/base/clock";
import { duration } from "@/lib/base/duration";
import { textInput } from "@/lib/base/parse";
import { redact } from "@/lib/base/redact";
import { type Context, report } from "@/lib/ledger/context";
import { keyWindowMs } from "@/lib/ledger/deliveries/rules";
import { section } from "@/lib/settings/fields";
import type { Decision, RecordedReply, Recording } from "./recording";

export const recordingQuery = section({
  window: duration.pipe(z.number().max(90 * DAY, "must be 90d at most")).prefault("7d"),
  stream: textInput(200).optional(),
  limit: z.coerce.number().int().min(1).max(20_000).default(5000).describe("Messages."),
});

type NextAttempt = "by_engine" | "by_person" | "none";

/** The ledger stores a chosen delay. Any other decision shows in what came next. */
function actionAfter(
  { outcome, delayMs }: AttemptRow,
  sequel: NextAttempt,
  row: DeliveryRow,
): Decision["action"] | null {
  if (delayMs !== null) return "retry";
  if (outcome === "invalid_recipient") return "stop";
  if (sequel === "by_engine" || (sequel === "none" && row.state === "pending_delivery")) {
    if (outcome === "auth" || outcome === "account") return "fail_over";
    // Otherwise it was in review until automatic recovery released it.
    return outcome === "unknown" && row.possibleDuplicate ? "send_again" : "review";
  }
  const wasReviewed = (row.state === "needs_review" && row.evidence === null) || row.reason === "dismissed";
  return sequel === "by_person" || wasReviewed ? "review" : null;
}

function repliesOf(row: DeliveryRow, tried: AttemptRow[], retriedAt: number[]): RecordedReply[] {
  const wasRetried = (after: AttemptRow | undefined, before: AttemptRow | undefined): boolean =>
    retriedAt.some((at) => after && at >= (after.finishedAt ?? 0) && at <= (before?.startedAt ?? at));
  return tried.flatMap((attempt, index) => {
    const { number, provider, startedAt, finishedAt, probing, outcome, status, body, waitMs, delayMs, delayReason } =
      attempt;
    if (outcome === null) return [];
    const next = tried[index + 1];
    const sequel = wasRetried(attempt, next) ? "by_person" : next ? "by_engine" : "none";
    // Holds decide for these, and the stream's policy has no say.
    const action =
      outcome === "accepted" || probing || attempt.scope === "sender" ? null : actionAfter(attempt, sequel, row);
    return {
      attempt: number,
      provider,
      startedAt: iso(startedAt),
      durationMs: Math.max(0, (finishedAt ?? startedAt) - startedAt),
      probing,
      byPerson: wasRetried(tried[index - 1], attempt),
      outcome,
      scope: attempt.scope ?? undefined,
      status,
      body: body && redact(body),
      waitMs,
      decision: action && { action, delayMs, delayReason },
    };
  });
}

function grouped<Row>(rows: Row[], keyOf: (row: Row) => string | null): Map<string | null, Row[]> {
  const groups = new Map<string | null, Row[]>();
  for (const row of rows) groups.set(keyOf(row), [...(groups.get(keyOf(row)) ?? []), row]);
  return groups;
}

/** Real replies for a shadow evaluation. It holds no address, key or content. */
export function recordReplies(
  ctx: Context,
  { window, stream, limit }: z.output<typeof recordingQuery>,
): Promise<Recording> {
  return report(ctx, async ({ db, clock, providers }) => {
    // Mail that was accepted at once gave the policy nothing to decide.
    const troubled = db
      .select({ id: attempts.messageId })
      .from(attempts)
      .where(
        and(
          gte(attempts.startedAt, clock.now() - window),
          isNotNull(attempts.outcome),
          ne(attempts.outcome, "accepted"),
        ),
      );
    const found = await db
      .select()
      .from(deliveries)
      .where(and(inArray(deliveries.id, troubled), stream ? eq(deliveries.stream, stream) : undefined))
      .orderBy(desc(deliveries.id))
      .limit(limit + 1);
    const rows = found.slice(0, limit);
    const ids = rows.map(({ id }) => id);
    const tried = grouped(
      await db.select().from(attempts).where(anyId(attempts.messageId, ids)).orderBy(attempts.number),
      ({ messageId }) => messageId,
    );
    const isRetry = and(anyText(audit.subjectId, ids), inArray(audit.action, ["message.retry", "message.rerender"]));
    const retries = grouped(await db.select().from(audit).where(isRetry), ({ subjectId }) => subjectId);
    return {
      version: 1,
      complete: found.length <= limit,
      providers: [...providers.values()].map(({ name, type }) => ({ name, type, keyWindowMs: keyWindowMs(ctx, name) })),
      messages: rows.map((row) => ({
        id: row.id,
        stream: row.stream,
        canary: row.canary,
        replies: repliesOf(row, tried.get(row.id) ?? [], retries.get(row.id)?.map(({ createdAt }) => createdAt) ?? []),
      })),
    };
  });
}
