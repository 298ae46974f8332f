import { expect, test } from "vitest";
import { MINUTE } from "@/lib/base/clock";
import { sweep } from "@/lib/engine/reconcile/sweep";
import { worldForTest } from "@/test/support/world";

// An endpoint that hears of acceptances sends each of them through `transition` and `apply`. No pass posts to it here.
const LISTENER = { url: "http://127.0.0.1:9/", secret: `whsec_${Buffer.alloc(24).toString("base64")}`, events: ["*"] };

/** Mail that is accepted after every kind of past. Gives the ledger's rows without what is random in them. */
async function ledgerAfter(type, webhooks) {
  const world = await worldForTest({
    fakes: { main: { type } },
    settings: { webhooks, providers: { main: { concurrency: 1 } }, streams: { shipment: { whenUnsure: "resend" } } },
    randomFor: () => () => 0.5,
  });
  const provider = world.ctx.providers.get("main");
  const { send } = provider;
  provider.send = (request) => send(request).finally(() => world.clock.advance(7));
  const pasts = {
    none: [],
    paced: [{ kind: "throttle" }],
    doubted: [{ kind: "lose_reply", sent: false }],
    retried: [{ kind: "invalid_request" }],
  };
  const ids = {};
  for (const [name, script] of Object.entries(pasts)) {
    world.fake.script(`${name}@example.com`, script);
    ids[name] = (await world.send(`${name}@example.com`)).id;
    world.clock.advance(1234);
  }
  await world.drain();
  world.clock.advance(20 * MINUTE);
  // No polling: a delivery would write over what the acceptance left.
  await sweep(world.ctx, world.limits());
  expect((await world.post(`/messages/${ids.retried}/retry`)).status).toBe(200);
  await world.drain();

  const rows = async (select) => (await world.rows(select)).map(({ row }) => row);
  return {
    told: await rows("select type as row from webhooks where type = 'message.accepted'"),
    deliveries: await rows(`select to_jsonb(d) - '{id,address_hash,sender_hash}'::text[]
      || jsonb_build_object('provider_message_id', provider_message_id is not null) as row from deliveries d order by id`),
    attempts: await rows(`select to_jsonb(a) - 'message_id'
      || jsonb_build_object('body', length(body), 'provider_request_id', length(provider_request_id)) as row
      from attempts a order by message_id, number`),
    receipts: await rows(`select to_jsonb(r) - '{message_id,provider_message_id}'::text[] as row
      from receipts r join deliveries d on d.id = message_id and d.provider_message_id = r.provider_message_id order by id`),
    totals: await rows("select series || ' ' || sum(amount) as row from totals group by series order by series"),
  };
}

test.each(["infrai", "postmark", "smtp"])(
  "a plain acceptance from %s leaves the rows that the policy would",
  async (type) => {
    const { told: toldOfPlain, ...plain } = await ledgerAfter(type, []);
    const { told, ...byPolicy } = await ledgerAfter(type, [LISTENER]);
    expect([toldOfPlain.length, told.length]).toEqual([0, 4]);
    expect(plain.deliveries.map(({ attempt_count }) => attempt_count)).toEqual([1, 2, 2, 2]);
    expect(plain).toEqual(byPolicy);
  },
);
