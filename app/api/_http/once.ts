import { eq, inArray } from "drizzle-orm";
import { lockName } from "@/db/database";
import { answers } from "@/db/schema/requests";
import { Problem } from "@/lib/base/errors";
import { isId } from "@/lib/base/ids";
import { checkKey } from "@/lib/intake/messages/input";
import { type Context, transact } from "@/lib/ledger/context";
import type { Call } from "./definition";

const field = (value: unknown, name: string): unknown => (value as Record<string, unknown> | undefined)?.[name];

interface Asked<Answer> {
  keyHash: string;
  requestHash: string;
  /** Default: for as long as retention keeps the answer. */
  forgetAfterMs?: number;
  /** Lets another request have the key, if what the first one made is void. Default: it never is. */
  release?(tx: Context, first: Answer): Promise<boolean>;
}

/**
 * Runs a verb once for a key, and gives a repeat the first answer. The answer is stored in the verb's own transaction,
 * so a refusal or a crash leaves the key unused.
 */
export async function answerOnce<Answer>(
  ctx: Context,
  { keyHash, requestHash, forgetAfterMs = Number.POSITIVE_INFINITY, release }: Asked<Answer>,
  headers: Headers,
  verb: (ctx: Context) => Promise<Answer>,
): Promise<Answer> {
  const answer = await transact({ ...ctx, wake: () => undefined }, async (tx) => {
    await lockName(tx.db, keyHash);
    // The answer to a request that gave up its key is kept under both hashes together, so that a repeat still gets it.
    const formerKey = (request: string): string => tx.vault.hash("key", `${keyHash} ${request}`);
    const underKey = inArray(answers.keyHash, [keyHash, formerKey(requestHash)]);
    const stored = await tx.db.select().from(answers).where(underKey);
    const live = stored.filter(({ createdAt }) => tx.clock.now() - createdAt < forgetAfterMs);
    const same = live.find((row) => row.requestHash === requestHash);
    if (same) {
      headers.set("idempotent-replayed", "true");
      return tx.vault.open<Answer>(same.sealed);
    }
    const [other] = live;
    if (other) {
      if (!(await release?.(tx, tx.vault.open<Answer>(other.sealed))))
        throw new Problem(
          "idempotency_conflict",
          "This Idempotency-Key was used for a different request. Use a new one.",
        );
      await tx.db
        .update(answers)
        .set({ keyHash: formerKey(other.requestHash) })
        .where(eq(answers.keyHash, keyHash));
    }
    if (stored.length > live.length) await tx.db.delete(answers).where(underKey);
    const fresh = await verb(tx);
    const id = String(field(fresh, "id"));
    await tx.db.insert(answers).values({
      keyHash,
      createdAt: tx.clock.now(),
      requestHash,
      subjectId: isId(id) ? id : null,
      sealed: tx.vault.seal(fresh ?? null),
    });
    return fresh;
  });
  ctx.wake();
  return answer;
}

/** `answerOnce`, for a route with `once`. A dry run changes nothing, and so uses no key. */
export async function once(
  { ctx, request, body, query, headers }: Call<unknown, unknown>,
  verb: (ctx: Context) => Promise<unknown>,
): Promise<unknown> {
  const key = request.headers.get("idempotency-key");
  if (!key || field(body, "dryRun") || field(query, "dryRun")) return verb(ctx);
  const { vault, actor } = ctx;
  const target = `${request.method} ${new URL(request.url).pathname}`;
  const keyHash = vault.hash("key", `${actor.id} ${target} ${checkKey(key, "Idempotency-Key")}`);
  // As parsed, so that the order of fields and the spelling of a time do not matter.
  const requestHash = vault.hash("content", JSON.stringify([body, query]));
  return answerOnce(ctx, { keyHash, requestHash }, headers, verb);
}
