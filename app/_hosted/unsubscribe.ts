import { maskAddress } from "@/lib/base/address";
import { readSubscription, type Subscription } from "@/lib/intake/messages/unsubscribe";
import type { Context } from "@/lib/ledger/context";
import { resubscribe, subscriptionState, unsubscribe } from "@/lib/operations/suppressions/subscription";
import { partsOf } from "@/lib/policy/apps";
import { streamOf } from "@/lib/settings/settings";
import { answerTo, type HostedAnswer, invalidLink } from "./handler";
import type { HostedPage } from "./page";
import { type Recipient, recipientOf } from "./recipient";

async function pageFor(
  ctx: Context,
  { say, labelOf }: Recipient,
  subscription: Subscription,
  isBack: boolean,
): Promise<HostedPage> {
  const { name } = partsOf(subscription.stream);
  // A stream's name is the operator's word, and means nothing to the reader.
  const label = labelOf(name) ?? streamOf(ctx.settings, name).label;
  const values = {
    address: maskAddress(subscription.address.address),
    mail: say(label ? "mail.labelled" : "mail.unlabelled", { label: label ?? "" }),
  };
  const page = (tone: HostedPage["tone"], key: string, action?: string): HostedPage => ({
    tone,
    title: say(`${key}.title`, values),
    text: say(`${key}.text`, values),
    button: action ? { label: say(`${key}.button`, values), action } : undefined,
  });
  const state = await subscriptionState(ctx, subscription);
  if (state === "unsubscribed") return page("done", "unsubscribed", "resubscribe");
  if (!isBack) return page("ask", "unsubscribe", "unsubscribe");
  return state === "subscribed" ? page("done", "resubscribed") : page("stop", "stillBlocked");
}

function answerAfter(change?: typeof unsubscribe): HostedAnswer {
  return async (ctx, token, request) => {
    const found = readSubscription(ctx, token);
    if (!found) return invalidLink(ctx, request, "unsubscribe");
    const recipient = recipientOf(ctx, partsOf(found.stream).app, found.locale);
    return answerTo(ctx, recipient, async () => {
      await change?.(ctx, found);
      return pageFor(ctx, recipient, found, change === resubscribe);
    });
  };
}

export const showSubscription = answerAfter();

/** Serves the page's button and a mail client's one-click POST (RFC 8058), which must not be redirected. */
export const endSubscription = answerAfter(unsubscribe);

const renewSubscription = answerAfter(resubscribe);

export const changeSubscription: HostedAnswer = (ctx, token, request) => {
  const isUndo = new URL(request.url).searchParams.get("action") === "resubscribe";
  return (isUndo ? renewSubscription : endSubscription)(ctx, token, request);
};
