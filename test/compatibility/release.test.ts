import { beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { startFake } from "@/lib/providers/fake/server";
import { runEveryPass } from "@/lib/runtime/passes";
import { databaseForTest, testSecret } from "../support/database";
import { listenForTest } from "../support/listen";
import { EVENTUALLY, launchServer } from "../support/processes";
import { receiverForTest } from "../support/receiver";
import { API_KEY, worldForTest } from "../support/world";
import { buildRelease, hasRelease } from "./release";

const NOTICE = { stream: "shipment", subject: "Shipped", text: "On its way." };

describe.skipIf(!hasRelease)("0.1.0", () => {
  const release = {};
  beforeAll(async () => void Object.assign(release, await buildRelease()));

  test("its SDK works with today's server", async () => {
    const { Sendledger, verifyWebhook } = await import(/* @vite-ignore */ release.sdk);
    const [receiver, secret] = [await receiverForTest(), `whsec_${btoa("a secret for tests only")}`];
    const world = await worldForTest({ settings: { webhooks: [{ url: receiver.url, secret }] } });
    // A webhook's signature is checked against the real time.
    world.clock.advance(Date.now() - world.clock.now());
    const { messages, verifications } = new Sendledger({ url: await listenForTest(world.fetch), apiKey: API_KEY });

    const sent = await messages.send({ ...NOTICE, to: "ann@example.com", idempotencyKey: "one" });
    await expect(messages.send({ ...NOTICE, to: "bob@example.com", idempotencyKey: "one" })).rejects.toMatchObject({
      status: 409,
      code: "idempotency_conflict",
    });
    const [{ message: unwanted }] = await messages.sendBatch([
      { ...NOTICE, to: "cy@example.com", idempotencyKey: "two" },
    ]);
    expect(await messages.close(unwanted.id)).toMatchObject({ state: "closed", reason: "cancelled" });
    const create = (name, more = {}) =>
      verifications.create({ accountId: name, email: `${name}@example.com`, ...more });
    const [hosted, own, refused] = [
      await create("di"),
      await create("ed", { link: "https://app.example/v/1" }),
      await create("flo"),
    ];
    await world.dispatch();
    world.clock.advance(61_000);
    expect((await verifications.resend(hosted.id)).delivery.state).toBe("pending_delivery");
    expect((await verifications.confirm(world.tokenSentTo("di@example.com"))).status).toBe("verified");
    expect((await verifications.complete(own.id)).status).toBe("verified");
    expect((await verifications.reject(refused.id, "Not wanted.")).status).toBe("rejected");
    await runEveryPass(world.ctx);

    expect(await messages.get(sent.id)).toMatchObject({ state: "delivered", attempts: [{ outcome: "accepted" }] });
    expect((await messages.list({ state: "closed" })).items.map(({ id }) => id)).toContain(unwanted.id);
    expect([await verifications.get(hosted.id)]).toMatchObject((await verifications.list({ accountId: "di" })).items);
    const told = await Promise.all(receiver.requests.map(({ body, headers }) => verifyWebhook(body, headers, secret)));
    expect(told.map(({ type }) => type)).toEqual(
      expect.arrayContaining(["message.delivered", "verification.verified"]),
    );
  });

  test("its server goes on while today's migrates, and then both share the ledger and send each mail once", async () => {
    const fake = await startFake({ deduplicates: false, latencyMs: 20 });
    onTestFinished(fake.close);
    const env = { DATABASE_URL: await databaseForTest({ empty: true }), SENDLEDGER_SECRET: testSecret() };
    const settings = { from: "shop@example.com", providers: { main: { ...fake.settings, concurrency: 2 } } };
    const old = await launchServer([], {
      bin: release.server,
      env: { ...env, SENDLEDGER_PACKAGE_ROOT: release.root },
      settings,
    });
    let posted = 0;
    const post = (server, number = posted++) =>
      server.call(
        "POST",
        "/messages",
        { ...NOTICE, to: `p${number}@example.com` },
        { "idempotency-key": `k${number}` },
      );

    const starting = launchServer(["serve"], { env, settings });
    for (let started = false; !started; started = await Promise.race([starting, false]))
      expect((await post(old)).status).toBe(202);
    const current = await starting;
    for (let turn = 0; turn < 20; turn++) {
      const [first, second] = turn % 2 ? [old, current] : [current, old];
      const { body } = await post(first);
      expect((await post(second, posted - 1)).body.id).toBe(body.id);
      const signUp = await first.call("POST", "/verifications", {
        accountId: `a${turn}`,
        email: `s${turn}@example.com`,
      });
      const link = () => fake.mailbox.find(({ to }) => to === `s${turn}@example.com`)?.text;
      await expect.poll(link, EVENTUALLY).toBeDefined();
      const confirmed = await second.call("POST", "/verifications/confirm", { token: /slv_[\w-]+/.exec(link())[0] });
      expect(confirmed.body).toMatchObject({ id: signUp.body.id, status: "verified" });
    }

    await expect.poll(() => new Set(fake.mailbox.map(({ to }) => to)).size, EVENTUALLY).toBe(posted + 20);
    expect(fake.requests).toHaveLength(posted + 20);
    expect(old.output() + current.output()).not.toMatch(/"level":(50|"error")/);
  });
});
