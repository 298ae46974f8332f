import { describe, expect, test } from "vitest";
import { worldForTest } from "@/test/support/world";

const gaps = (requests) => requests.slice(1).map((request, index) => request.at - requests[index].at);

describe.each([
  ["Postgres", false],
  ["PGlite", true],
])("on %s", (_, embedded) => {
  test("five 503s back off under one key, then the verification waits for a person", async () => {
    const world = await worldForTest({ embedded });
    world.fake.script("ann@example.com", Array(5).fill({ kind: "unavailable" }));
    const { id, delivery } = await world.verify("ann@example.com");
    await world.drain();

    const { requests } = world.fake;
    expect(requests).toHaveLength(5);
    [2000, 4000, 8000, 16_000].forEach((plain, index) => {
      expect(gaps(requests)[index]).toBeGreaterThanOrEqual(plain);
      expect(gaps(requests)[index]).toBeLessThanOrEqual(plain * 1.25);
    });
    expect(new Set(requests.map(({ key }) => key))).toEqual(new Set([`sl:verification:${id}:1`]));
    expect(new Set(requests.map(({ bytes }) => bytes)).size).toBe(1);
    expect(new Set(requests[0].bytes.match(/slv_[\w-]+/g)).size).toBe(1);
    expect(await world.rows("select 1 from links")).toHaveLength(1);

    const message = await world.message(delivery.messageId);
    expect(message).toMatchObject({ state: "needs_review", reason: "attempts_exhausted", statusClass: "5xx" });
    expect(message.attempts.map(({ delayMs }) => delayMs)).toEqual([...gaps(requests), null]);
    expect(message.attempts.at(-1)).toMatchObject({
      status: 503,
      outcome: "unavailable",
      body: expect.stringContaining("VENDOR_DOWN"),
    });
    expect((await world.verification(id)).status).toBe("pending");

    await world.post(`/messages/${message.id}/retry`);
    await world.dispatch();
    expect(world.fake.requests.at(-1)).toMatchObject({
      key: requests[0].key,
      bytes: requests[0].bytes,
      accepted: true,
    });
    await world.reconcile();
    expect((await world.message(message.id)).state).toBe("delivered");
  });

  test("thirty records give ten suppressions, none from a 429, and a lifted one can be sent again", async () => {
    const world = await worldForTest({ embedded });
    const { fake, clock } = world;
    const earliest = new Map();
    fake.respond(({ to }) => {
      if (to.startsWith("gone") && !earliest.has(to) && earliest.set(to, 0)) return { kind: "invalid_recipient" };
      if (!to.startsWith("slow") || earliest.has(to)) return undefined;
      const until = Math.ceil((clock.now() + 7000) / 1000) * 1000;
      const byDate = Number(/\d+/.exec(to)[0]) % 2 === 1;
      earliest.set(to, byDate ? until : clock.now() + 5000);
      return { kind: "throttle", retryAfter: byDate ? new Date(until).toUTCString() : "5" };
    });
    await world.sendMany(10, "fine");
    await world.sendMany(10, "slow");
    const gone = await world.sendMany(10, "gone");
    await world.drain();
    // Reads share the rate that the 429s cut, so one pass may not reach every bounce.
    while ((await world.reconcile()).questions > 0 && (await world.states()).accepted);

    expect(await world.states()).toEqual({ delivered: 20, undeliverable: 10 });
    const suppressed = await world.rows("select id, message_id, reason from suppressions");
    expect(suppressed.map((row) => row.message_id).sort()).toEqual(gone.map(({ id }) => id).sort());
    expect(fake.requests).toHaveLength(40);
    for (const [to, requests] of byAddress(fake.requests)) {
      expect(requests.map(({ accepted }) => accepted)).toEqual(to.startsWith("slow") ? [false, true] : [true]);
      if (to.startsWith("slow")) expect(requests[1].at).toBeGreaterThanOrEqual(earliest.get(to));
    }

    const [first] = gone;
    expect((await world.post(`/messages/${first.id}/retry`)).body.code).toBe("suppressed");
    clock.advance(1000);
    const [entry] = (await world.get("/suppressions?address=gone0@example.com")).body.items;
    expect((await world.call("DELETE", `/suppressions/${entry.id}`)).status).toBe(204);
    expect((await world.post(`/messages/${first.id}/retry`)).status).toBe(200);
    await world.drain();
    expect(fake.requests.at(-1).key).toBe(`sl:${first.id}:2`);
    expect(fake.mailbox.filter(({ to }) => to === "gone0@example.com")).toHaveLength(1);
  });
});

function byAddress(requests) {
  return [...new Set(requests.map(({ to }) => to))].map((to) => [to, requests.filter((request) => request.to === to)]);
}
