import { maskAddress } from "@/lib/base/address";
import { isProblem, PROBLEM_STATUS } from "@/lib/base/errors";
import { confirmToken, type FoundLink, findLink, linkState } from "@/lib/intake/verifications/confirm";
import { resendVerification } from "@/lib/intake/verifications/resend";
import type { Context } from "@/lib/ledger/context";
import type { HostedAnswer } from "./handler";
import { HOSTED_HEADERS, type HostedPage, hostedPage } from "./page";

const UNKNOWN: HostedPage = {
  status: 404,
  tone: "stop",
  title: "This link is not valid",
  text: "It may have been cut short. Copy the whole link from the email, or ask for a new one where you signed up.",
};

function pageFor(ctx: Context, found: FoundLink | undefined): HostedPage {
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
      if (found.verification.final)
        return { ...expired, text: "Use the newest email that we sent, or sign in to see whether you still need one." };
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
        text: "Use the newest email that we sent, or ask for a new one where you signed up.",
      };
  }
}

/** Mail scanners open links, so looking changes nothing. */
export const showLink: HostedAnswer = async (ctx, token) => hostedPage(pageFor(ctx, await findLink(ctx, token)));

async function sendAnother(ctx: Context, { verification }: FoundLink): Promise<Response> {
  await resendVerification(ctx, verification.id);
  return hostedPage({
    tone: "done",
    title: "A new link is on its way",
    text: "It should reach your inbox within a minute. If it does not, look in your spam folder.",
  });
}

export const actOnLink: HostedAnswer = async (ctx, token, request) => {
  const found = await findLink(ctx, token);
  if (!found) return hostedPage(UNKNOWN);
  const wantsAnother = new URL(request.url).searchParams.get("action") === "resend";
  try {
    if (wantsAnother)
      return linkState(found, ctx.clock.now()) === "expired"
        ? await sendAnother(ctx, found)
        : hostedPage(pageFor(ctx, found));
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
        title: "We sent you a link not long ago",
        text: "Look in your inbox and your spam folder, or try again later.",
      });
    }
  }
  return showLink(ctx, token, request);
};
