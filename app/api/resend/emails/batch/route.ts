import { z } from "zod";
import { MEGABYTE } from "@/app/api/_http/body";
import { route } from "@/app/api/_http/definition";
import { handlersAt } from "@/app/api/_http/handlers";
import { emailInput, toSubmission } from "@/app/api/resend/email";
import { presentResendError } from "@/app/api/resend/errors";
import { underResendKey } from "@/app/api/resend/keyed";
import { readEmails } from "@/app/api/resend/read";
import { isProblem, Problem } from "@/lib/base/errors";
import { parseInput } from "@/lib/base/parse";
import { createMessages, type Submission } from "@/lib/intake/messages/create";
import { atIndex, createAllOrNone } from "@/lib/intake/messages/create-all";
import type { Context } from "@/lib/ledger/context";

const batchOf = <Item extends z.ZodType>(item: Item) => z.array(item).min(1).max(100);

const batchView = z.object({
  data: z.array(z.object({ id: z.uuid() })),
  errors: z
    .array(z.object({ index: z.int(), message: z.string() }))
    .optional()
    .describe("With `x-batch-validation: permissive`, the emails that were refused."),
});
type BatchView = z.output<typeof batchView>;

function read({ actor }: Context, email: unknown, key: string): Submission | Problem {
  try {
    return toSubmission(email, key, actor);
  } catch (error) {
    if (isProblem(error)) return error;
    throw error;
  }
}

async function sendAll(ctx: Context, items: readonly (Submission | Problem)[]): Promise<BatchView> {
  const submissions = items.map((item, index) => {
    if (isProblem(item)) throw atIndex(item, index);
    return item;
  });
  return { data: (await createAllOrNone(ctx, submissions)).map(({ id }) => ({ id })) };
}

async function sendEach(ctx: Context, items: readonly (Submission | Problem)[]): Promise<BatchView> {
  const intakes = await createMessages(
    ctx,
    items.flatMap((item) => (isProblem(item) ? [] : item)),
  );
  const results = items.flatMap((item) => (isProblem(item) ? { problem: item } : (intakes.shift() ?? [])));
  return {
    data: results.flatMap((result) => ("message" in result ? { id: result.message.id } : [])),
    errors: results.flatMap((result, index) =>
      "problem" in result ? { index, message: presentResendError(result.problem).message } : [],
    ),
  };
}

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = handlersAt("/api/resend/emails/batch", {
  POST: route({
    summary: "Send up to 100 messages, as Resend's SDKs do",
    description:
      "One optional `Idempotency-Key` covers the batch. If one email is refused, none is stored, unless the header `x-batch-validation` is `permissive`.",
    allow: ["send"],
    perApp: true,
    accepts: batchOf(emailInput),
    answer: batchView,
    handle: async (call) => {
      const emails = parseInput(batchOf(z.unknown()), await readEmails(call.request, 20 * MEGABYTE));
      const mode = call.request.headers.get("x-batch-validation") ?? "strict";
      if (mode !== "strict" && mode !== "permissive")
        throw new Problem("invalid_field", "x-batch-validation must be strict or permissive.");
      return underResendKey(call, emails, (ctx, newKey) => {
        const items = emails.map((email) => read(ctx, email, newKey()));
        return mode === "strict" ? sendAll(ctx, items) : sendEach(ctx, items);
      });
    },
  }),
});
