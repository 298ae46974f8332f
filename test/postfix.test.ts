import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { MINUTE, SECOND } from "@/lib/base/clock";
import { listenForTest } from "./support/listen";
import { canRunPostfix, postfixForTest } from "./support/postfix";
import { EVENTUALLY } from "./support/processes";
import { worldForTest } from "./support/world";

const MAILS_A_CONNECTION = 10;

test.skipIf(!canRunPostfix)(
  "Postfix's greylisting, refused sender and limit on a connection each stop only their own",
  async () => {
    const carried = new Map();
    let greylistedUntil: number;
    const postfix = await postfixForTest({
      settings: {
        smtpd_sender_restrictions:
          "check_sender_access inline:{ {news@other.example = 553 5.7.1 not owned by user shop} }",
      },
      policy({ recipient, client_port }) {
        carried.set(client_port, (carried.get(client_port) ?? 0) + 1);
        if (carried.get(client_port) > MAILS_A_CONNECTION) return "421 4.7.0 too many messages in this connection";
        if (recipient.startsWith("nowhere")) return "450 4.1.2 Domain not found";
        if (recipient !== "grey@example.com") return undefined;
        greylistedUntil ??= world.clock.now() + 300 * SECOND;
        return world.clock.now() < greylistedUntil ? "DEFER_IF_PERMIT Greylisted, try again in 300 seconds" : undefined;
      },
    });
    const world = await worldForTest({
      fakes: { main: { type: "smtp" } },
      settings: { providers: { main: { url: postfix.url, concurrency: 2, finalReplyTimeout: "1m" } } },
    });
    const outcomesOf = async (id) => (await world.message(id)).attempts.map(({ outcome, scope }) => [outcome, scope]);

    const grey = (await world.verify("grey@example.com")).delivery.messageId;
    const [refused] = await world.sendMany(5, "reader", { from: "news@other.example" });
    const [nowhere] = await world.sendMany(5, "nowhere");
    await world.sendMany(45);
    const start = world.clock.now();
    await world.dispatch();

    expect(await world.states()).toEqual({ accepted: 45, pending_delivery: 11 });
    expect(world.clock.now()).toBe(start);
    expect(postfix.log()).toContain("too many messages in this connection");
    expect(await world.rows("select 1 from attempts where outcome in ('throttled', 'unavailable')")).toEqual([]);
    expect(await outcomesOf(refused.id)).toEqual([["account", "sender"]]);
    expect(await outcomesOf(nowhere.id)).toEqual([["deferred", "recipient"]]);
    expect((await world.get("/providers")).body.items).toMatchObject([
      { state: "healthy", rateLimit: null, heldSenders: [{ detail: expect.stringContaining("not owned by user") }] },
    ]);

    for (let minute = 0; minute < 7; minute++) {
      world.clock.advance(MINUTE);
      await world.dispatch();
    }
    expect(await outcomesOf(grey)).toEqual([
      ["deferred", "recipient"],
      ["accepted", null],
    ]);
    const recipients = () => postfix.delivered().map((mail) => /^Delivered-To: (.*)$/m.exec(mail)[1]);
    await expect.poll(() => recipients().length, EVENTUALLY).toBe(46);
    expect(new Set(recipients()).size).toBe(46);
  },
);

test.skipIf(!canRunPostfix)(
  "Postfix's own reports reach the ledger by the documented alias, though it is away at first",
  async () => {
    const webhookSecret = "a-token-for-the-relay";
    let requests = 0;
    const answer = (request) => (requests++ === 0 ? new Response(null, { status: 503 }) : world.fetch(request));
    const ledger = await listenForTest(answer);
    const [recipe] = /^bounces: .*$/m.exec(readFileSync("docs/providers/smtp.md", "utf8"));
    const postfix = await postfixForTest({
      aliases: recipe.replace("SECRET", webhookSecret).replace("https://ledger.example.com", ledger),
      settings: {
        smtpd_reject_unlisted_recipient: "no",
        virtual_mailbox_maps: "inline:{ ann@example.com=all/ }",
        transport_maps:
          "inline:{ {full@example.com = error:5.2.2 Mailbox full}, {slow@example.com = retry:4.4.1 No answer} }",
        delay_warning_time: "1s",
        queue_run_delay: "1s",
        // Postfix counts whole seconds. A retry after "1s" can meet the last try's lock, and is then put off for long.
        minimal_backoff_time: "3s",
        maximal_backoff_time: "3s",
      },
    });
    const world = await worldForTest({
      fakes: { relay: { type: "smtp" } },
      settings: { providers: { relay: { url: postfix.url, returnPath: "bounces@relay.example.com", webhookSecret } } },
    });
    const { id } = await world.send("ann@example.com", {
      cc: ["gone@example.com", "slow@example.com"],
      bcc: "full@example.com",
    });
    await world.dispatch();

    const labels = async () =>
      (await world.rows("select label from events where not pending order by 1")).map(({ label }) => label);
    await expect.poll(labels, EVENTUALLY).toEqual(["delayed", "failed", "failed"]);
    const message = await world.message(id);
    expect([message, ...message.copies].map(({ state, reason }) => reason ?? state)).toEqual([
      "accepted",
      "invalid_recipient",
      "accepted",
      "refused",
    ]);
    expect((await world.get("/suppressions")).body.items).toMatchObject([{ addressMasked: "g***@example.com" }]);
    expect(postfix.delivered()).toEqual([expect.stringContaining("Return-Path: <bounces@relay.example.com>")]);
  },
);
