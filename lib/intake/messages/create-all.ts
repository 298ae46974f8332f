import { Problem } from "@/lib/base/errors";
import { type Context, transact } from "@/lib/ledger/context";
import type { MessageView } from "@/lib/ledger/messages/views";
import { createMessages, type Submission } from "./create";

export const atIndex = ({ code, message, details }: Problem, index: number): Problem =>
  new Problem(code, message, { ...details, index });

/** Takes in every message or none. The first refusal is thrown. */
export async function createAllOrNone(ctx: Context, submissions: readonly Submission[]): Promise<MessageView[]> {
  const messages = await transact({ ...ctx, wake: () => undefined }, async (tx) =>
    (await createMessages(tx, submissions, "Idempotency-Key")).map((intake, index) => {
      if ("problem" in intake) throw atIndex(intake.problem, index);
      return intake.message;
    }),
  );
  ctx.wake();
  return messages;
}
