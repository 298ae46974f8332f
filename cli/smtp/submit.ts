import { callerWithKey } from "@/lib/access/authenticate";
import { isProblem, Problem, type ProblemCode } from "@/lib/base/errors";
import { didYouMean } from "@/lib/base/nearest";
import { checkAllowed, forCaller } from "@/lib/intake/caller";
import { findStream } from "@/lib/intake/messages/prepare";
import type { IsPresent } from "@/lib/intake/mime/presence";
import { takeMail } from "@/lib/intake/mime/take";
import { type Transaction, translateMail } from "@/lib/intake/mime/translate";
import type { Context } from "@/lib/ledger/context";

export interface Login {
  user: string;
  key: string;
}

/** Acts for whoever has this login, on the stream that the user names, or else on the key's. */
export async function admit(ctx: Context, { user, key }: Login): Promise<{ acting: Context; stream: string }> {
  const actor = await callerWithKey(ctx, key);
  if (!actor) throw new Problem("unauthenticated", "The password must be a working API key.");
  if (!actor.permissions.includes("send")) throw new Problem("forbidden", "This key lacks the scope send.");
  const acting = { ...ctx, actor };
  const streams = Object.keys(ctx.settings.streams);
  const stream = streams.includes(user) ? user : actor.stream;
  if (!stream)
    throw new Problem(
      "invalid_field",
      `The user must be a stream's name, unless the key has a stream. ${didYouMean(user, streams)}`,
    );
  findStream(acting, stream);
  checkAllowed(forCaller(acting), stream);
  return { acting, stream };
}

/** Gives the first message's id once all are committed. A connection can outlive its key, so that is checked again. */
export async function submit(
  ctx: Context,
  login: Login,
  transaction: Omit<Transaction, "stream">,
  isPresent: IsPresent,
): Promise<string> {
  const startedAt = ctx.clock.now();
  const { acting, stream } = await admit(ctx, login);
  const mail = await translateMail(acting, { ...transaction, stream });
  const parent = mail.relayed.traceparent;
  const span = ctx.tracer?.start("SMTP DATA", "server", parent, startedAt);
  let refusal: ProblemCode | undefined;
  try {
    return await takeMail({ ...acting, traceparent: span?.traceparent ?? parent }, mail, isPresent);
  } catch (error) {
    refusal = isProblem(error) ? error.code : "internal";
    throw error;
  } finally {
    span?.end(ctx.clock.now(), { "sendledger.stream": stream, "error.type": refusal }, refusal === "internal");
  }
}
