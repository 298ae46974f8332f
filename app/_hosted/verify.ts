import { maskAddress } from "@/lib/base/address";
import { isProblem, PROBLEM_STATUS } from "@/lib/base/errors";
import { readersLocale } from "@/lib/intake/templates/library";
import { confirmToken, type FoundLink, findLink, linkState } from "@/lib/intake/verifications/confirm";
import { resendVerification } from "@/lib/intake/verifications/resend";
import { forApp } from "@/lib/ledger/apps";
import type { Context } from "@/lib/ledger/context";
import { readBars } from "@/lib/ledger/deliveries/bars";
import { outlookOf } from "@/lib/operations/support/waiting";
import { wasRejectedByHand } from "@/lib/policy/verification";
import { answerTo, type HostedAnswer, invalidLink } from "./handler";
import { HOSTED_HEADERS, type HostedPage } from "./page";
import { recipientOf } from "./recipient";

interface Visit extends FoundLink {
  redirectUrl: string | undefined;
  say(key: string): string;
}

const page = ({ say }: Visit, tone: HostedPage["tone"], key: string): HostedPage => ({
  tone,
  title: say(`${key}.title`),
  text: say(`${key}.text`),
});

const gone = ({ say }: Visit, state: "expired" | "revoked", textKey: string): HostedPage => ({
  status: 410,
  tone: "stop",
  title: say(`${state}.title`),
  text: say(textKey),
});

const cannotMail = (visit: Visit): HostedPage => gone(visit, "expired", "expired.cannotMail");

const isBlocked = async (ctx: Context, { link }: FoundLink): Promise<boolean> =>
  (await readBars(ctx, [link.messageId])).get(link.messageId)?.suppressed === true;

/** What to do in place of a link whose verification has ended. Only one that was replaced has a newer email. */
function wayOn({ verification }: FoundLink): string {
  if (verification.status === "verified") return "ended.verified";
  return wasRejectedByHand(verification) ? "ended.cancelled" : "ended.replaced";
}

async function pageFor(ctx: Context, visit: Visit): Promise<HostedPage> {
  const { say, redirectUrl } = visit;
  switch (linkState(visit, ctx.clock.now())) {
    case "live":
      return { ...page(visit, "ask", "confirm"), button: { label: say("confirm.button"), action: "confirm" } };
    case "confirmed":
      if (!redirectUrl) return page(visit, "done", "confirmed");
      return {
        ...page(visit, "done", "confirmed"),
        text: say("confirmed.textWithButton"),
        link: { label: say("confirmed.button"), href: redirectUrl },
      };
    case "expired":
      if (visit.verification.final) return gone(visit, "expired", wayOn(visit));
      if (await isBlocked(ctx, visit)) return cannotMail(visit);
      return { ...gone(visit, "expired", "expired.text"), button: { label: say("expired.button"), action: "resend" } };
    case "revoked":
      return gone(visit, "revoked", wayOn(visit));
  }
}

async function sendAnother(ctx: Context, visit: Visit): Promise<HostedPage> {
  if (linkState(visit, ctx.clock.now()) !== "expired") return pageFor(ctx, visit);
  if (await isBlocked(ctx, visit)) return cannotMail(visit);
  const { verification } = await resendVerification(ctx, visit.verification.id);
  const outlook = await outlookOf(ctx, verification.delivery.messageId);
  if (outlook === "never") return cannotMail(visit);
  return outlook === "soon" ? page(visit, "done", "resent") : page(visit, "ask", "delayed");
}

async function act(ctx: Context, visit: Visit, token: string, request: Request): Promise<HostedPage | Response> {
  try {
    if (new URL(request.url).searchParams.get("action") === "resend") return await sendAnother(ctx, visit);
    await confirmToken(ctx, token);
    if (visit.redirectUrl) {
      const location = new URL(visit.redirectUrl).href;
      return new Response(null, { status: 303, headers: { ...HOSTED_HEADERS, location } });
    }
  } catch (error) {
    if (!isProblem(error)) throw error;
    if (PROBLEM_STATUS[error.code] === 429) return { ...page(visit, "stop", "tooSoon"), status: 429 };
  }
  return showLink(ctx, token, request);
}

function onVisit(answer: typeof act): HostedAnswer {
  return async (ctx, token, request) => {
    const found = await findLink(ctx, token);
    if (!found) return invalidLink(ctx, request, "verify");
    const { app, envelope } = found.verification;
    const { email, redirectUrl, content } = ctx.vault.open(envelope);
    const locale = readersLocale(forApp(ctx, app).settings, content.template ?? "verification", content.locale);
    const recipient = recipientOf(ctx, app, locale);
    const say = (key: string): string => recipient.say(key, { address: maskAddress(email) });
    return answerTo(ctx, recipient, () => answer(ctx, { ...found, redirectUrl, say }, token, request));
  };
}

/** Mail scanners open links, so looking changes nothing. */
export const showLink: HostedAnswer = onVisit(pageFor);

export const actOnLink: HostedAnswer = onVisit(act);
