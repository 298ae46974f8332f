import { requestRuntime } from "@/app/_runtime";
import { RECIPIENT } from "@/lib/ledger/actor";
import type { Context } from "@/lib/ledger/context";
import { type HostedPage, hostedPage } from "./page";
import { type Recipient, strangerOf } from "./recipient";

export type HostedAnswer = (ctx: Context, token: string, request: Request) => Promise<Response>;

/** Answers in the recipient's brand and language, and fails with a page that they can read. */
export async function answerTo(
  { log }: Context,
  recipient: Recipient,
  work: () => Promise<HostedPage | Response>,
): Promise<Response> {
  const { say } = recipient;
  const answer = await work().catch((error): HostedPage => {
    log.error({ error }, "request failed");
    return { status: 503, tone: "stop", title: say("failed.title"), text: say("failed.text") };
  });
  return answer instanceof Response ? answer : hostedPage(answer, recipient);
}

export function invalidLink(ctx: Context, request: Request, kind: "verify" | "unsubscribe"): Promise<Response> {
  const stranger = strangerOf(ctx, request);
  const { say } = stranger;
  return hostedPage({ status: 404, tone: "stop", title: say("invalid.title"), text: say(`invalid.${kind}`) }, stranger);
}

/** A route handler that acts for the recipient. */
export function hosted(
  answer: HostedAnswer,
): (request: Request, route: { params: Promise<{ token?: string[] }> }) => Promise<Response> {
  return async (request, { params }) => {
    const { ctx } = await requestRuntime();
    const token = (await params).token?.[0] ?? "";
    return answerTo(ctx, strangerOf(ctx, request), () => answer({ ...ctx, actor: RECIPIENT }, token, request));
  };
}
