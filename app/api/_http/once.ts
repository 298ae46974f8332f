import { eq } from "drizzle-orm";
import { lockName } from "@/db/database";
import { answers } from "@/db/schema/requests";
import { Problem } from "@/lib/base/errors";
import { isId } from "@/lib/base/ids";
import { checkKey } from "@/lib/intake/messages/input";
import { type Context, transact } from "@/lib/ledger/context";
import type { Call } from "./definition";

const field = (value: unknown, name: string): unknown => (value as Record<string, unknown> | undefined)?.[name];

/**
 * Runs a verb once for each Idempotency-Key, and gives a repeat the first answer. The answer is stored in the verb's
 * own transaction, so a refusal or a crash leaves the key unused. A dry run changes nothing, and so uses no key.
 */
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

  const answer = await transact({ ...ctx, wake: () => undefined }, async (tx) => {
    await lockName(tx.db, keyHash);
    const [first] = await tx.db.select().from(answers).where(eq(answers.keyHash, keyHash));
    if (first && first.requestHash !== requestHash)
      throw new Problem(
        "idempotency_conflict",
        "This Idempotency-Key was used for a different request. Use a new one.",
      );
    if (first) {
      headers.set("idempotent-replayed", "true");
      return vault.open(first.sealed);
    }
    const fresh = (await verb(tx)) ?? null;
    const id = String(field(fresh, "id"));
    await tx.db.insert(answers).values({
      keyHash,
      createdAt: tx.clock.now(),
      requestHash,
      subjectId: isId(id) ? id : null,
      sealed: vault.seal(fresh),
    });
    return fresh;
  });
  ctx.wake();
  return answer;
}
