import { expect, onTestFinished, test, vi } from "vitest";
import { DAY, FakeClock, iso, MINUTE } from "@/lib/base/clock";
import { createLog } from "@/lib/base/log";
import { startFake } from "@/lib/providers/fake/server";
import { databaseForTest, testSecret } from "../support/database";
import { worldForTest } from "../support/world";
import { hasReleases, importFromRelease, rootOf } from "./release";

const OLD_CODE = `
  export { createMessage } from "@/lib/intake/messages/create";
  export { closeMessage } from "@/lib/operations/review/act";
  export { claim } from "@/lib/engine/dispatch/claim";
  export { readHoldsAndPauses } from "@/lib/ledger/holds-and-pauses";
  export { openRuntime } from "@/lib/runtime/runtime";
  export { readEnvironment } from "@/lib/settings/environment";
  export { resolveSettings } from "@/lib/settings/settings";
`;

const at = (name) => `${name}@example.com`;

test.skipIf(!hasReleases)(
  "mail that 0.2.0 left on its way goes on as it would have, and 0.2.0 itself can send no more",
  async () => {
    const [code, clock] = [await importFromRelease("0.2.0", OLD_CODE), new FakeClock()];
    const [main, relay] = [await startFake({ type: "resend", clock }), await startFake({ type: "postmark", clock })];
    onTestFinished(() => Promise.all([main.close(), relay.close()]));
    const env = {
      DATABASE_URL: await databaseForTest({ empty: true }),
      SENDLEDGER_SECRET: testSecret(),
      SENDLEDGER_URL: "http://ledger.test",
    };
    const settings = {
      from: "Example <no-reply@example.com>",
      providers: { main: main.settings, relay: relay.settings },
      streams: { shipment: { providers: ["main", "relay"] } },
    };
    vi.stubEnv("SENDLEDGER_PACKAGE_ROOT", rootOf("0.2.0"));
    const old = await code
      .openRuntime(code.resolveSettings(settings, code.readEnvironment(env)), { clock, log: createLog("silent") })
      .finally(vi.unstubAllEnvs);
    onTestFinished(old.close);
    let keys = 0;
    const send = async (name, fields = {}) => {
      const request = { stream: "shipment", to: at(name), subject: "Shipped", text: "On its way.", ...fields };
      return (await code.createMessage(old.ctx, { key: `key-${++keys}`, request })).message;
    };
    const dispatch = () => old.dispatcher.pass({ until: clock.now() + 1000 });

    main.script(at("moved"), [{ kind: "unavailable" }, { kind: "unavailable" }]);
    const moved = await send("moved");
    await dispatch();
    clock.advance(3000);
    for (const name of ["unheard", "led", "closed"]) main.script(at(name), [{ kind: "lose_reply", sent: true }]);
    const doubted = [await send("unheard"), await send("led", { cc: at("cc"), bcc: at("bcc") })];
    const [closed, sent] = [
      await send("closed"),
      await send("sent", { cc: at("sent-cc"), collapseKey: "parcel", sequence: 5 }),
    ];
    await dispatch();
    await code.closeMessage(old.ctx, closed.id, {});
    const cut = await send("cut", { cc: at("cut-cc") });
    await code.claim(old.ctx, await code.readHoldsAndPauses(old.ctx), "main", { slots: 1, ordinarySlots: 1, bytes: 1 });
    const sendAt = iso(clock.now() + 7 * DAY);
    const scheduled = await send("later", { sendAt, cc: at("later-cc") });
    await send("untried");

    const world = await worldForTest({
      env,
      fakes: { main: { type: "resend" }, relay: { type: "postmark" } },
      settings,
    });
    world.clock.advance(clock.now() - world.clock.now());
    const before = [...main.requests];
    await expect(dispatch()).rejects.toThrow();
    await expect(send("refused")).rejects.toThrow();
    expect(main.requests).toEqual(before);

    expect(await world.message(closed.id)).toMatchObject({ reason: "dismissed", inDoubt: true });
    expect(await world.message(sent.copies[0].id)).toMatchObject({
      acceptedAt: iso(clock.now()),
      sendAt: null,
      attempts: [{ outcome: "accepted" }],
    });
    expect((await world.send(at("sent"), { collapseKey: "parcel", sequence: 4 }, "late")).reason).toBe("superseded");
    await world.drain(MINUTE);
    world.clock.advance(MINUTE);
    await world.drain(MINUTE);

    for (const { id, idempotencyKey } of doubted) {
      const [first, ...repeats] = main.requests.filter(({ key }) => key === idempotencyKey);
      expect(repeats).toMatchObject([{ bytes: first.bytes, replayed: true }]);
      expect((await world.message(id)).state).toBe("accepted");
    }
    expect(main.requests.filter(({ to }) => to === at("cut"))).toMatchObject([
      { key: cut.idempotencyKey, addresses: [at("cut"), at("cut-cc")] },
    ]);
    expect((await world.message(moved.id)).provider).toBe("relay");
    expect(await world.message(scheduled.copies[0].id)).toMatchObject({ sendAt, nextAttemptAt: sendAt });
    expect(await world.states()).toEqual({ accepted: 10, closed: 2, pending_delivery: 2 });
  },
);
