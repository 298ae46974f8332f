import { anyId } from "@/db/database";
import type { DeliveryRow } from "@/db/schema/messages";
import { messages } from "@/db/schema/messages";
import type { Tracer } from "@/lib/base/tracing";
import type { Context } from "@/lib/ledger/context";
import type { Step } from "@/lib/policy/delivery";
import { messageIdOf } from "@/lib/policy/request";
import { scopeOf } from "@/lib/policy/scope";
import type { Answer, Finished } from "./send";

/** An answer, and what it did to its delivery. */
export interface Ending extends Answer {
  request: Finished;
  step: Step<DeliveryRow>;
}

/** Makes a span of each mail's attempt once it is recorded, so that the claim and the request know nothing of traces. */
export async function traceAttempts({ db, log }: Context, tracer: Tracer, endings: readonly Ending[]): Promise<void> {
  const ids = endings.map(({ delivery }) => delivery.id);
  const stored = await db
    .select({ id: messages.id, traceparent: messages.traceparent })
    .from(messages)
    .where(anyId(messages.id, ids))
    .catch((error: unknown) => {
      // The replies are written, and must not look as if they were not.
      log.warn({ error }, "the traces of these attempts could not be read, so each starts its own");
      return [];
    });
  const parents = new Map(stored.map(({ id, traceparent }) => [id, traceparent]));
  for (const {
    delivery,
    reply,
    request,
    step: { after, delay },
  } of endings) {
    const { provider, startedAt, finishedAt } = request;
    const attributes = {
      "sendledger.message.id": messageIdOf(delivery),
      "sendledger.app": delivery.app,
      "sendledger.stream": delivery.stream,
      "sendledger.provider": provider,
      "sendledger.attempt": delivery.attemptCount,
      "sendledger.outcome": reply.outcome,
      "sendledger.scope": scopeOf(reply) ?? undefined,
      "sendledger.status": reply.status ?? undefined,
      "sendledger.state": after.state,
      "sendledger.delay_ms": delay && Math.ceil(delay.delayMs),
    };
    tracer
      .start("attempt", "client", parents.get(delivery.id), startedAt)
      .end(finishedAt, attributes, reply.outcome !== "accepted");
  }
}
