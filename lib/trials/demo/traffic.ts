import { HOUR, iso } from "@/lib/base/clock";
import { createMessages, type Submission } from "@/lib/intake/messages/create";
import { confirmToken } from "@/lib/intake/verifications/confirm";
import { createVerification } from "@/lib/intake/verifications/create";
import { RECIPIENT } from "@/lib/ledger/actor";
import type { Context } from "@/lib/ledger/context";
import type { Fake } from "@/lib/providers/fake/server";
import { BOUNCING_DOMAIN, type Incident, SURVEY_SENDER } from "./incidents";

const DOMAINS = ["example.com", "example.net", BOUNCING_DOMAIN];
const STATUSES = ["picked_up", "in_transit", "out_for_delivery", "delivered"];
const CUSTOMERS = ["buyer", "customer", "member", "reader", "shopper", "visitor"];

/** The share of recipients for whom the sandbox plays each of its scenarios. */
const MISHAPS = { throttled: 0.015, flaky: 0.012, invalid: 0.012, full: 0.004, complaint: 0.002, malformed: 0.002 };
const SIGN_UPS = 0.2;
const CLICKS = 0.9;
const RUSH = { notices: 45, atPeak: 600, signUps: 8 };

/** A sample shop: it signs people up, tells them about their parcels, and now and then gets its keys wrong. */
export class SampleShop {
  readonly #ctx: Context;
  readonly #sandbox: Fake;
  #serial = 1000;
  #lastReadId: string | undefined;

  constructor(ctx: Context, sandbox: Fake) {
    this.#ctx = ctx;
    this.#sandbox = sandbox;
  }

  /** Posts about this many messages. */
  async trade(count: number): Promise<void> {
    const notices: Submission[] = [];
    for (let made = 0; made < count; made++) {
      if (this.#chance(SIGN_UPS)) await this.signUp(this.#address());
      else notices.push(this.#notice(this.#address()));
    }
    await createMessages(this.#ctx, [...notices, ...notices.flatMap((notice) => this.#repeatOf(notice))]);
  }

  /** An incident needs mail to happen to, and nobody should wait a minute to see it. */
  async rush(incident: Incident): Promise<void> {
    const length = incident === "peak" ? RUSH.atPeak : RUSH.notices;
    await this.notify(Array.from({ length }, (_, index) => this.#customerAt(DOMAINS[index % DOMAINS.length])));
    for (let made = 0; made < RUSH.signUps; made++) await this.signUp(this.#customerAt(this.#pick(DOMAINS)));
  }

  async signUp(email: string): Promise<void> {
    await createVerification(this.#ctx, { accountId: `account-${++this.#serial}`, email });
  }

  async notify(addresses: readonly string[]): Promise<void> {
    await createMessages(
      this.#ctx,
      addresses.map((to) => this.#notice(to)),
    );
  }

  /** One notice, then each way of posting it again: a replay, a conflict and a suspected duplicate. */
  async fumbleKeys(): Promise<void> {
    const notice = this.#notice(this.#address());
    await createMessages(this.#ctx, [notice, notice, this.#toSomeoneElse(notice), this.#underAnotherKey(notice)]);
  }

  /** Most customers click the link in the mail that has arrived since last time. Mail that a visitor sent is left to them. */
  async clickLinks(): Promise<void> {
    const { mailbox } = this.#sandbox;
    const unread = mailbox.slice(mailbox.findLastIndex(({ id }) => id === this.#lastReadId) + 1);
    this.#lastReadId = mailbox.at(-1)?.id;
    for (const { to, text = "" } of unread) {
      const [token] = /slv_[\w-]+/.exec(text) ?? [];
      if (token && /[-+]\d{4,}@/.test(to) && this.#chance(CLICKS))
        await confirmToken({ ...this.#ctx, actor: RECIPIENT }, token);
    }
  }

  #chance(share: number): boolean {
    return this.#ctx.random() < share;
  }

  #pick(choices: readonly string[]): string | undefined {
    return choices[Math.floor(this.#ctx.random() * choices.length)];
  }

  #customerAt(domain: string | undefined): string {
    return `${this.#pick(CUSTOMERS)}-${++this.#serial}@${domain}`;
  }

  #address(): string {
    const [mishap] = Object.entries(MISHAPS).find(([, share]) => this.#chance(share)) ?? [];
    const serial = ++this.#serial;
    // A tag would fold into one mailbox and meet its cap, so each mishap gets a subdomain too.
    return mishap ? `${mishap}+${serial}@shop${serial % 97}.example.com` : this.#customerAt(this.#pick(DOMAINS));
  }

  #notice(to: string): Submission {
    const reference = `order-${++this.#serial}`;
    const parcel = {
      trackingNumber: `SL-${this.#serial}`,
      carrier: "Example Post",
      trackingUrl: `https://track.example.com/SL-${this.#serial}`,
    };
    if (this.#chance(0.1)) {
      const text = "Thank you for your order. How did we do?";
      return {
        key: `${reference}:survey`,
        request: { stream: "survey", from: SURVEY_SENDER, to, reference, subject: "Your order", text },
      };
    }
    const start = Math.ceil(this.#ctx.clock.now() / HOUR + 3) * HOUR;
    const [template, data] = this.#chance(0.35)
      ? ["delivery-window", { ...parcel, windowStart: iso(start), windowEnd: iso(start + 2 * HOUR) }]
      : ["shipment-status", { ...parcel, status: this.#pick(STATUSES) }];
    return { key: `${reference}:${template}`, request: { stream: "shipment", to, reference, template, data } };
  }

  #underAnotherKey({ key, request }: Submission): Submission {
    return { key: `${key}:try-2`, request };
  }

  #toSomeoneElse({ key, request }: Submission): Submission {
    return { key, request: { ...(request as object), to: this.#address() } };
  }

  #repeatOf(notice: Submission): Submission[] {
    if (this.#chance(0.04)) return [notice];
    if (this.#chance(0.012)) return [this.#underAnotherKey(notice)];
    return this.#chance(0.012) ? [this.#toSomeoneElse(notice)] : [];
  }
}
