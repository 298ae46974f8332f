import { type Posted, post } from "@/lib/engine/webhooks/post";
import type { Context } from "@/lib/ledger/context";
import { type ChannelSettings, destinationOf } from "@/lib/settings/alerts";
import type { Format, Notice } from "./format";
import { pagerduty } from "./pagerduty";
import { slack } from "./slack";

const webhook: Format<unknown> = {
  kinds: ["firing", "resolved"],
  body: ({ kind, acknowledgedBy: _, ...alert }) => ({ ...alert, state: kind }),
  // A 404 is often a deploy.
  isFinal: () => false,
};

const FORMATS = { webhook, slack, pagerduty };

export const formatOf = ({ type }: ChannelSettings): Omit<Format<never>, "body"> => FORMATS[type];

export const channelId = ({ vault }: Context, channel: ChannelSettings): string =>
  vault.hash("reference", destinationOf(channel));

/** One request, straight to the channel: never through the mail that may be failing. */
export function postNotice(ctx: Context, channel: ChannelSettings, notice: Notice): Promise<Posted> {
  const [body, secrets] =
    channel.type === "pagerduty"
      ? [pagerduty.body(notice, channel), [channel.routingKey]]
      : [FORMATS[channel.type].body(notice, channel), []];
  return post(ctx, { url: channel.url, body: JSON.stringify(body), secrets });
}
