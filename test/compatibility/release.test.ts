import { describe, expect, test } from "vitest";
import { runEveryPass } from "@/lib/runtime/passes";
import { listenForTest } from "../support/listen";
import { receiverForTest } from "../support/receiver";
import { API_KEY, worldForTest } from "../support/world";
import { hasReleases, importFromRelease } from "./release";

const NOTICE = { stream: "shipment", subject: "Shipped", text: "On its way." };

describe.skipIf(!hasReleases)("0.1.0", () => {
  test("its SDK works with today's server", async () => {
    const { Sendledger, verifyWebhook } = await importFromRelease("0.1.0", 'export * from "./sdk/src/index.ts";');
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
});
