import { setTimeout as delay } from "node:timers/promises";
import { type Clock, systemClock } from "@/lib/base/clock";
import type { ProviderType, RawProviderSettings } from "@/lib/settings/providers";
import { infraiWire } from "../infrai/fake";
import { mailgunWire } from "../mailgun/fake";
import { postmarkWire } from "../postmark/fake";
import type { IncomingWebhook, Recipient } from "../provider";
import { resendWire } from "../resend/fake";
import { sendgridWire } from "../sendgrid/fake";
import { sesWire } from "../ses/fake";
import { Account, type FakeEvent, type FakeMail, type FakeSuppressions, type Publication } from "./account";
import { listenHttp } from "./http";
import type { FakeRead, Listener, ListenerOptions, ReadResponder } from "./listener";
import type { Step } from "./scenarios";
import {
  type AcceptListener,
  type FakeRequest,
  type RecipientResponder,
  type Responder,
  SendHandler,
} from "./send-handler";
import type { RecordEdit } from "./wire";

export type { FakeEvent, FakeMail } from "./account";
export type { Step } from "./scenarios";
export { SCENARIOS } from "./scenarios";
export type { FakeRequest } from "./send-handler";

export interface FakeOptions {
  /** Default `infrai`. As `sandbox` it speaks Infrai too, and forgets old mail so that it can run for good. */
  type?: ProviderType;
  clock?: Clock;
  port?: number;
  /** False makes a provider that deduplicates ignore its keys, and says so in `settings`. */
  deduplicates?: boolean;
  /** Real time before each reply to a send. */
  latencyMs?: number | (() => number);
  /** Requests allowed in each whole second, sends and reads together. The provider states it as the real one does. */
  limit?: number;
  /** Makes error replies and event diagnostics quote the recipient and the mail's text. */
  echo?: boolean;
}

export interface Fake {
  url: string;
  /** Points an adapter at this server. */
  settings: RawProviderSettings;
  /** Whether this provider's throttling reply can say how long to wait. */
  statesWaits: boolean;
  requests: FakeRequest[];
  /** Every request that is not a send. */
  reads: FakeRead[];
  /** One entry for each address that a mail reached. A mail that bounced is only in `requests`. */
  mailbox: FakeMail[];
  suppressions: FakeSuppressions;
  /** The next answers for this address. After them it behaves as usual. */
  script(address: string, steps: readonly Step[]): void;
  /** Asked about every send that has no script, and again about each of its copies once it is taken. */
  respond(responder: Responder | null): void;
  /** Asked by a relay at each RCPT. */
  respondToRecipients(responder: RecipientResponder | null): void;
  /** Asked about every request that is not a send. */
  respondToReads(responder: ReadResponder | null): void;
  /** Awaited once a new mail is taken, before its reply is written. */
  onAccept(listener: AcceptListener | null): void;
  /** Adds an event to a mail, named by the provider's id or by its address (the newest mail to it). */
  publish(idOrAddress: string, event: Publication): FakeEvent;
  /** The events that show by now, oldest first. */
  events(): FakeEvent[];
  /** The signed request by which the provider would push this event. */
  webhook(event: FakeEvent, edit?: RecordEdit): IncomingWebhook;
  close(): Promise<void>;
}

const SANDBOX_LIMITS = { logLimit: 1000, memoryLimit: 20_000 };
const NO_LIMITS = { logLimit: Number.POSITIVE_INFINITY, memoryLimit: Number.POSITIVE_INFINITY };

async function listen(type: ProviderType, account: Account, options: ListenerOptions): Promise<Listener> {
  switch (type) {
    case "infrai":
    case "sandbox":
      return listenHttp(infraiWire, account, options);
    case "ses":
      return listenHttp(sesWire, account, options);
    case "sendgrid":
      return listenHttp(sendgridWire, account, options);
    case "mailgun":
      return listenHttp(mailgunWire, account, options);
    case "postmark":
      return listenHttp(postmarkWire, account, options);
    case "resend":
      return listenHttp(resendWire, account, options);
    case "smtp":
      return (await import("../smtp/fake")).listenSmtp(options);
  }
}

/** A real server on the loopback address that behaves as one provider does, or as a script tells it to. */
export async function startFake(options: FakeOptions = {}): Promise<Fake> {
  const { type = "infrai", clock = systemClock, port = 0, deduplicates = true, latencyMs = 0, echo = false } = options;
  const limits = type === "sandbox" ? SANDBOX_LIMITS : NO_LIMITS;
  const account = new Account(clock, limits.memoryLimit, options.limit);
  const reads: FakeRead[] = [];
  let readResponder: ReadResponder | null = null;
  const { url, handler, settings, statesWaits, webhook, close } = await listen(type, account, {
    port,
    latency: async () => (latencyMs ? delay(typeof latencyMs === "number" ? latencyMs : latencyMs()) : undefined),
    logLimit: limits.logLimit,
    reads,
    readReply: (read) => readResponder?.(read),
    handlerFor: (behavior) =>
      new SendHandler(account, deduplicates ? behavior : { ...behavior, deduplicationWindowMs: null }, {
        ...limits,
        echo,
      }),
  });

  return {
    url,
    settings: { ...(type === "sandbox" ? { type, baseUrl: url } : settings), ...(!deduplicates && { deduplicates }) },
    statesWaits,
    requests: handler.requests,
    reads,
    mailbox: handler.mailbox,
    suppressions: account.suppressions,
    script(address, steps) {
      handler.scripts.set(address.toLowerCase(), [...steps]);
    },
    respond(responder) {
      handler.responder = responder;
    },
    respondToRecipients(responder) {
      handler.recipientResponder = responder;
    },
    respondToReads(responder) {
      readResponder = responder;
    },
    onAccept(listener) {
      handler.acceptListener = listener;
    },
    publish(idOrAddress, event) {
      const isNamed = ({ address }: Recipient): boolean => address.toLowerCase() === idOrAddress.toLowerCase();
      const mail =
        account.accepted.get(idOrAddress) ??
        [...account.accepted.values()].findLast(({ recipients }) => recipients.some(isNamed));
      if (!mail) throw new Error("The fake has accepted no mail with that id or address.");
      return account.publish(mail, { recipient: mail.recipients.find(isNamed)?.address, ...event });
    },
    events: () => account.events(),
    webhook(event, edit = (record) => record) {
      if (!webhook) throw new Error(`${type} has no webhooks.`);
      return webhook(event, edit);
    },
    close,
  };
}
