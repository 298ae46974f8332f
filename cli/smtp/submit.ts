import { callerWithKey } from "@/lib/access/authenticate";
import { isProblem, Problem, type ProblemCode } from "@/lib/base/errors";
import { checkAllowed, forCaller } from "@/lib/intake/caller";
import { createMessage, type Submission } from "@/lib/intake/messages/create";
import { createAllOrNone } from "@/lib/intake/messages/create-all";
import { findStream } from "@/lib/intake/messages/prepare";
import { type Transaction, translateMail } from "@/lib/intake/mime/translate";
import type { Context } from "@/lib/ledger/context";

export interface Login {
  stream: string;
  key: string;
}

/** Acts for whoever has this login. */
export async function admit(ctx: Context, { stream, key }: Login): Promise<Context> {
  const actor = await callerWithKey(ctx, key);
  if (!actor)
    throw new Problem("unauthenticated", "The password must be a working API key, and the user a stream's name.");
  if (!actor.permissions.includes("send")) throw new Problem("forbidden", "This key lacks the scope send.");
  const acting = { ...ctx, actor };
  findStream(acting, stream);
  checkAllowed(forCaller(acting), stream);
  return acting;
}

async function store(ctx: Context, submissions: readonly Submission[]): Promise<string> {
  const [only] = submissions;
  if (only && submissions.length === 1) return (await createMessage(ctx, only)).message.id;
  const [first] = await createAllOrNone(ctx, submissions);
  return first?.id ?? "";
}

/** Gives the first message's id once all are committed. A connection can outlive its key, so that is checked again. */
export async function submit(ctx: Context, login: Login, mail: Omit<Transaction, "stream">): Promise<string> {
  const startedAt = ctx.clock.now();
  const acting = await admit(ctx, login);
  const submissions = await translateMail(acting, { ...mail, stream: login.stream });
  const parent = submissions[0]?.relayed?.traceparent;
  const span = ctx.tracer?.start("SMTP DATA", "server", parent, startedAt);
  let refusal: ProblemCode | undefined;
  try {
    return await store({ ...acting, traceparent: span?.traceparent ?? parent }, submissions);
  } catch (error) {
    refusal = isProblem(error) ? error.code : "internal";
    throw error;
  } finally {
    span?.end(ctx.clock.now(), { "sendledger.stream": login.stream, "error.type": refusal }, refusal === "internal");
  }
}
