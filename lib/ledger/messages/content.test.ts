import { expect, test } from "vitest";
import { MINUTE } from "@/lib/base/clock";
import { REAL_MAILS, realMail } from "@/test/support/real-mail";
import { worldForTest } from "@/test/support/world";

const [WAVE, WARM_UP, MEASURED] = [50, 100, 300];

test.each(REAL_MAILS)("a delivered %s of 40 KB takes at most 12 KB in all, and goes out as it came", async (kind) => {
  const world = await worldForTest();
  const mails = Array.from({ length: WARM_UP + MEASURED }, (_, number) => realMail(number, kind));

  /** The size of every table with its indexes and TOAST. A plain vacuum follows each wave, as autovacuum would. */
  async function bytesAfter(some) {
    for (let from = 0; from < some.length; from += WAVE) {
      const messages = some.slice(from, from + WAVE).map((mail) => ({ ...mail, idempotencyKey: mail.to }));
      await world.post("/messages/batch", { messages });
      await world.drain();
      world.clock.advance(2 * MINUTE);
      await world.reconcile();
      await world.rows("vacuum deliveries, attempts, receipts, events");
    }
    return (await world.rows("select sum(pg_total_relation_size(relid))::float8 from pg_stat_user_tables"))[0].sum;
  }

  // The first mail pays for each table's first pages.
  const before = await bytesAfter(mails.slice(0, WARM_UP));
  const each = ((await bytesAfter(mails.slice(WARM_UP))) - before) / MEASURED;
  expect(await world.states()).toEqual({ delivered: mails.length });
  expect(Buffer.byteLength(mails[0].html)).toBeGreaterThan(39_900);
  expect(each).toBeLessThanOrEqual(12_000);
  const arrived = new Map(world.fake.mailbox.map(({ to, html }) => [to, html]));
  expect(mails.filter(({ to, html }) => arrived.get(to) !== html).map(({ to }) => to)).toEqual([]);
});
