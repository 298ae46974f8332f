import { parseSender } from "@/lib/base/address";
import { failoverOrder } from "@/lib/policy/routing";
import type { Settings } from "./settings";

/** An app may send from this domain through this provider. */
export interface SenderUse {
  domain: string;
  app: string;
  provider: string;
}

/** Of a sender, or of a pattern such as `@example.com`. */
const domainIn = (text: string): string => (parseSender(text)?.address ?? text).replace(/^.*@/, "").toLowerCase();

/** Every way in which the settings let mail leave: each app's own senders, and those that it may name. */
export function senderUses({ apps }: Settings): SenderUse[] {
  return Object.entries(apps).flatMap(([app, { own, senders = [], streams }]) =>
    Object.entries(own.streams)
      .filter(([name]) => streams?.includes(name) ?? true)
      .flatMap(([, stream]) =>
        [stream.from ?? own.from, ...senders].flatMap((sender) =>
          failoverOrder(stream, true).map((provider) => ({ domain: domainIn(sender), app, provider })),
        ),
      ),
  );
}
