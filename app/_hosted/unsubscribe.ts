import { maskAddress } from "@/lib/base/address";
import { readSubscription, unsubscribe } from "@/lib/intake/messages/unsubscribe";
import type { HostedAnswer } from "./handler";
import { type HostedPage, hostedPage } from "./page";

const UNKNOWN: HostedPage = {
  status: 404,
  tone: "stop",
  title: "This link is not valid",
  text: "It may have been cut short. Copy the whole link from the email.",
};

export const showSubscription: HostedAnswer = (ctx, token) => {
  const found = readSubscription(ctx, token);
  if (!found) return hostedPage(UNKNOWN);
  const text = `${maskAddress(found.address.address)} will get no more ${found.stream} emails. Other emails from us still arrive.`;
  return hostedPage({
    tone: "ask",
    title: "Unsubscribe?",
    text,
    button: { label: "Unsubscribe", action: "unsubscribe" },
  });
};

/** Serves the page's button and a mail client's one-click POST (RFC 8058), which must not be redirected. */
export const endSubscription: HostedAnswer = async (ctx, token) => {
  const found = readSubscription(ctx, token);
  if (!found) return hostedPage(UNKNOWN);
  await unsubscribe(ctx, found);
  return hostedPage({
    tone: "done",
    title: "You are unsubscribed",
    text: `${maskAddress(found.address.address)} will get no more ${found.stream} emails.`,
  });
};
