import { requestRuntime } from "@/app/_runtime";
import { RECIPIENT } from "@/lib/ledger/actor";
import type { Context } from "@/lib/ledger/context";
import { hostedPage } from "./page";

export type HostedAnswer = (ctx: Context, token: string, request: Request) => Promise<Response>;

/** A route handler that acts for the recipient, and fails with a page that a person can read. */
export function hosted(
  answer: HostedAnswer,
): (request: Request, route: { params: Promise<{ token?: string[] }> }) => Promise<Response> {
  return async (request, { params }) => {
    const { ctx } = await requestRuntime();
    try {
      return await answer({ ...ctx, actor: RECIPIENT }, (await params).token?.[0] ?? "", request);
    } catch (error) {
      ctx.log.error({ error }, "request failed");
      return hostedPage({
        status: 503,
        tone: "stop",
        title: "Something went wrong on our side",
        text: "Nothing is lost. Open the link again in a minute.",
      });
    }
  };
}
