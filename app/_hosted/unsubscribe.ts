import { maskAddress } from "@/lib/base/address";
import { readSubscription, type Subscription } from "@/lib/intake/messages/unsubscribe";
import type { Context } from "@/lib/ledger/context";
import { resubscribe, subscriptionState, unsubscribe } from "@/lib/operations/suppressions/subscription";
import { partsOf } from "@/lib/policy/apps";
import { streamOf } from "@/lib/settings/settings";
import type { HostedAnswer } from "./handler";
import { type HostedPage, hostedPage } from "./page";

const UNKNOWN: HostedPage = {
  status: 404,
  tone: "stop",
  title: "This link is not valid",
  text: "It may have been cut short. Copy the whole link from the email.",
};

async function pageFor(ctx: Context, subscription: Subscription, isBack = false): Promise<HostedPage> {
  const address = maskAddress(subscription.address.address);
  // A stream's name is the operator's word, and means nothing to the reader.
  const { label } = streamOf(ctx.settings, partsOf(subscription.stream).name);
  const mail = label ? `“${label}” emails` : "emails of this kind";
  const state = await subscriptionState(ctx, subscription);
  if (state === "unsubscribed") {
    return {
      tone: "done",
      title: "You are unsubscribed",
      text: `${address} will get no more ${mail}.`,
      button: { label: "Undo and subscribe again", action: "resubscribe" },
    };
  }
  if (!isBack) {
    return {
      tone: "ask",
      title: "Unsubscribe?",
      text: `${address} will get no more ${mail}. Other emails from us are not affected.`,
      button: { label: "Unsubscribe", action: "unsubscribe" },
    };
  }
  if (state === "subscribed")
    return { tone: "done", title: "You are subscribed again", text: `${address} will get ${mail} from now on.` };
  return {
    tone: "stop",
    title: "We still cannot email you",
    text: `We have taken back your request, but ${mail} to ${address} are stopped for another reason. Contact our support to get them again.`,
  };
}

export const showSubscription: HostedAnswer = async (ctx, token) => {
  const found = readSubscription(ctx, token);
  return hostedPage(found ? await pageFor(ctx, found) : UNKNOWN);
};

/** Serves the page's button and a mail client's one-click POST (RFC 8058), which must not be redirected. */
export const endSubscription: HostedAnswer = async (ctx, token) => {
  const found = readSubscription(ctx, token);
  if (found) await unsubscribe(ctx, found);
  return hostedPage(found ? await pageFor(ctx, found) : UNKNOWN);
};

const renewSubscription: HostedAnswer = async (ctx, token) => {
  const found = readSubscription(ctx, token);
  if (found) await resubscribe(ctx, found);
  return hostedPage(found ? await pageFor(ctx, found, true) : UNKNOWN);
};

export const changeSubscription: HostedAnswer = (ctx, token, request) => {
  const isUndo = new URL(request.url).searchParams.get("action") === "resubscribe";
  return (isUndo ? renewSubscription : endSubscription)(ctx, token, request);
};
