import { maskAddress } from "@/lib/base/address";
import { isProblem, PROBLEM_STATUS } from "@/lib/base/errors";
import { confirmToken, type FoundLink, findLink, linkState } from "@/lib/intake/verifications/confirm";
import { resendVerification } from "@/lib/intake/verifications/resend";
import type { Context } from "@/lib/ledger/context";
import { suppressedAmong } from "@/lib/ledger/suppressed";
import { type Outlook, outlookOf } from "@/lib/operations/support/waiting";
import { wasRejectedByHand } from "@/lib/policy/verification";
import type { HostedAnswer } from "./handler";
import { HOSTED_HEADERS, type HostedPage, hostedPage } from "./page";

const UNKNOWN: HostedPage = {
  status: 404,
  tone: "stop",
  title: "This link is not valid",
  text: "It may have been cut short. Copy the whole link from the email, or ask for a new one where you signed up.",
};

const CANNOT_MAIL: HostedPage = {
  status: 410,
  tone: "stop",
  title: "This link has expired",
  text: "We cannot send a new one to this address. Contact our support, or sign up with another address.",
};

const isBlocked = async (ctx: Context, { link }: FoundLink): Promise<boolean> =>
  (await suppressedAmong(ctx, [link.messageId])).size > 0;

/** What to do in place of a link whose verification has ended. Only one that was replaced has a newer email. */
function wayOn({ verification }: FoundLink): string {
  if (verification.status === "verified") return "Your address is already confirmed, so you need no new one.";
  if (wasRejectedByHand(verification)) return "This sign-up was cancelled. Sign up again, or contact our support.";
  return "A newer one was asked for. Use that email, or ask for a new one where you signed up.";
}

async function pageFor(ctx: Context, found: FoundLink | undefined): Promise<HostedPage> {
  if (!found) return UNKNOWN;
  const { email, redirectUrl } = ctx.vault.open(found.verification.envelope);
  const address = maskAddress(email);
  switch (linkState(found, ctx.clock.now())) {
    case "live":
      return {
        tone: "ask",
        title: "Confirm your email address",
        text: `Press the button to confirm that ${address} is yours.`,
        button: { label: "Confirm address", action: "confirm" },
      };
    case "confirmed":
      return {
        tone: "done",
        title: "Your address is verified",
        text: `Thank you. ${address} is confirmed${redirectUrl ? "" : ", and you can close this page"}.`,
        link: redirectUrl ? { label: "Continue", href: redirectUrl } : undefined,
      };
    case "expired": {
      const expired = { status: 410, tone: "stop", title: "This link has expired" } as const;
      if (found.verification.final) return { ...expired, text: wayOn(found) };
      if (await isBlocked(ctx, found)) return CANNOT_MAIL;
      return {
        ...expired,
        text: `We can send a new one to ${address}.`,
        button: { label: "Send a new link", action: "resend" },
      };
    }
    case "revoked":
      return {
        status: 410,
        tone: "stop",
        title: "This link no longer works",
        text: wayOn(found),
      };
  }
}

/** Mail scanners open links, so looking changes nothing. */
export const showLink: HostedAnswer = async (ctx, token) => hostedPage(await pageFor(ctx, await findLink(ctx, token)));

const SENT: Record<Outlook, HostedPage> = {
  soon: {
    tone: "done",
    title: "A new link is on its way",
    text: "It should reach your inbox within a minute. If it does not, look in your spam folder.",
  },
  delayed: {
    tone: "ask",
    title: "Your new link is delayed",
    text: "We have made it, but our email is held up at the moment. If it does not come, contact our support.",
  },
  never: CANNOT_MAIL,
};

async function sendAnother(ctx: Context, found: FoundLink): Promise<Response> {
  if (await isBlocked(ctx, found)) return hostedPage(CANNOT_MAIL);
  const { verification } = await resendVerification(ctx, found.verification.id);
  return hostedPage(SENT[await outlookOf(ctx, verification.delivery.messageId)]);
}

export const actOnLink: HostedAnswer = async (ctx, token, request) => {
  const found = await findLink(ctx, token);
  if (!found) return hostedPage(UNKNOWN);
  const wantsAnother = new URL(request.url).searchParams.get("action") === "resend";
  try {
    if (wantsAnother)
      return linkState(found, ctx.clock.now()) === "expired"
        ? await sendAnother(ctx, found)
        : hostedPage(await pageFor(ctx, found));
    await confirmToken(ctx, token);
    const { redirectUrl } = ctx.vault.open(found.verification.envelope);
    if (redirectUrl)
      return new Response(null, { status: 303, headers: { ...HOSTED_HEADERS, location: new URL(redirectUrl).href } });
  } catch (error) {
    if (!isProblem(error)) throw error;
    if (PROBLEM_STATUS[error.code] === 429) {
      return hostedPage({
        status: 429,
        tone: "stop",
        title: "A link was asked for not long ago",
        text: "We cannot make another just yet. Look in your inbox and your spam folder, or try again later.",
      });
    }
  }
  return showLink(ctx, token, request);
};
