import { randomUUID } from "node:crypto";
import type { Call } from "@/app/api/_http/definition";
import { answerOnce } from "@/app/api/_http/once";
import { DAY } from "@/lib/base/clock";
import { Problem } from "@/lib/base/errors";
import { digestsOf } from "@/lib/intake/messages/digests";
import { lockReplaceable } from "@/lib/intake/messages/keys";
import type { Context } from "@/lib/ledger/context";
import { releaseKeys } from "@/lib/ledger/messages/write-messages";
import { DEFAULT_APP } from "@/lib/policy/apps";

const LONGEST_KEY = 256;

/** The answer to one email, or to a batch. */
type Sent = { id: string } | { data: { id: string }[] };

/** As with any message's key, cancelled mail makes way for its correction, and can then no longer be reopened. */
async function releaseCancelled(tx: Context, sent: Sent): Promise<boolean> {
  const ids = ("data" in sent ? sent.data : [sent]).map(({ id }) => id);
  if (ids.length === 0 || (await lockReplaceable(tx, ids)).size < ids.length) return false;
  await releaseKeys(tx, ids);
  return true;
}

/**
 * Runs `send` under Resend's rules for keys: one for the whole request, optional, and forgotten after a day. A message
 * keeps its own key for good, so each gets a new one from `newKey`, which begins with the caller's for people to read.
 */
export function underResendKey<Answer extends Sent>(
  { ctx, request, headers }: Call<unknown, unknown>,
  body: unknown,
  send: (ctx: Context, newKey: () => string) => Promise<Answer>,
): Promise<Answer> {
  const key = request.headers.get("idempotency-key");
  if (key === null) return send(ctx, () => `resend:${randomUUID()}`);
  if (key === "" || key.length > LONGEST_KEY)
    throw new Problem("invalid_field", `Idempotency-Key must be 1 to ${LONGEST_KEY} characters.`, {
      field: "Idempotency-Key",
    });
  const readable = key.slice(0, 150).replace(/[^!-~]/g, "_");
  const asked = {
    keyHash: ctx.vault.hash("key", `resend ${ctx.actor.app ?? DEFAULT_APP} ${key}`),
    requestHash: ctx.vault.hash("content", JSON.stringify(digestsOf({ body }))),
    forgetAfterMs: DAY,
    release: releaseCancelled,
  };
  return answerOnce<Answer>(ctx, asked, headers, (tx) => send(tx, () => `resend:${readable}:${randomUUID()}`));
}
