import { expect, test } from "vitest";
import { lockName } from "@/db/database";
import { HOUR } from "@/lib/base/clock";
import { routes, serveRoutes } from "@/test/support/api";
import { API_KEY, BASE_URL, worldForTest } from "@/test/support/world";

const verification = { perMailbox: { max: 3, per: "1h" }, overall: { max: 25, per: "1h" } };

async function twoProcesses() {
  const world = await worldForTest({ settings: { verification } });
  const doors = [world.fetch, serveRoutes(await world.openProcess(), routes)];
  const signUp = async (body, index, key?) => {
    const headers = { authorization: `Bearer ${API_KEY}`, ...(key && { "idempotency-key": key }) };
    const request = new Request(`${BASE_URL}/api/v1/verifications`, {
      method: "POST",
      headers,
      body: JSON.stringify(body),
    });
    const response = await doors[index % 2](request);
    return { status: response.status, body: await response.json() };
  };
  return { world, signUp };
}

const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));

test("in a mixed burst over two processes, both caps are exact and each request gets its own answer", async () => {
  const { world, signUp } = await twoProcesses();
  const start = world.clock.now();
  const [fresh, oneMailbox, oneAccount, oneKey, broken] = await Promise.all(
    [
      times(60, (n) => signUp({ accountId: `fresh-${n}`, email: `fresh${n}@example.com` }, n)),
      times(10, (n) => signUp({ accountId: `tagged-${n}`, email: `ann+${n}@example.com` }, n)),
      times(6, (n) => signUp({ accountId: "twice", email: "twice@example.com" }, n)),
      times(6, (n) => signUp({ accountId: `keyed-${n}`, email: "keyed@example.com" }, n, "one-key")),
      times(2, (n) => signUp({ accountId: `broken-${n}`, email: "broken@example.com", template: "none" }, n)),
    ].map((requests) => Promise.all(requests)),
  );
  const statuses = (answers) => answers.map(({ status }) => status).sort();
  expect(fresh.map(({ status, body }) => [status, body.accountId])).toEqual(times(60, (n) => [202, `fresh-${n}`]));
  expect(statuses(oneMailbox)).toEqual([202, 202, 202, ...Array(7).fill(429)]);
  expect(new Set(oneAccount.map(({ body }) => body.id)).size).toBe(1);
  expect(statuses(oneKey)).toEqual([202, 409, 409, 409, 409, 409]);
  expect(statuses(broken)).toEqual([422, 422]);

  await world.drain(3 * HOUR);
  const inHour = (hour) => world.fake.requests.filter(({ at }) => Math.floor((at - start) / HOUR) === hour).length;
  expect([0, 1, 2].map(inHour)).toEqual([25, 25, 15]);
});

test("sign-ups that wait for the lock hold one connection between them", async () => {
  const world = await worldForTest();
  const waiting =
    "select count(*)::int from pg_locks join pg_database on oid = database where locktype = 'advisory' and not granted and datname = current_database()";
  const signUps = [];
  await world.ctx.reports.transaction(async (other) => {
    await lockName(other, "links");
    signUps.push(...times(150, (n) => world.verify(`person${n}@example.com`)));
    await expect.poll(() => world.rows(waiting)).toEqual([{ count: 1 }]);
    expect((await world.send("ann@example.com")).state).toBe("pending_delivery");
    expect(await world.rows(waiting)).toEqual([{ count: 1 }]);
  });
  expect(await Promise.all(signUps)).toHaveLength(150);
});
