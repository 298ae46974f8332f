import postgres from "postgres";
import { Sendledger } from "sendledger-sdk";
import { expect, onTestFinished, test } from "vitest";
import { createDatabase } from "@/test/support/database";
import { listenForTest } from "@/test/support/listen";
import { API_KEY, worldForTest } from "@/test/support/world";
import { createOutbox, flushOutbox } from "./outbox";
import { createOrders, shipOrder } from "./shop";

test("each shipped order gets one notice, through an outage, a lost answer and two processes at once", async () => {
  const [world, database] = [await worldForTest(), await createDatabase({ empty: true })];
  const sql = postgres(database.url);
  onTestFinished(() => sql.end().then(database.drop));
  await Promise.all([createOrders(sql), createOutbox(sql)]);
  const emails = ["ann@example.com", "not an address", "bob@example.com", "cyd@example.com"];
  await sql`insert into orders ${sql(emails.map((email, id) => ({ id, email })))}`;

  const away = () => new Response(null, { status: 502 });
  let answer = away;
  const url = await listenForTest((request) => answer(request));
  const flush = () => flushOutbox(sql, new Sendledger({ url, apiKey: API_KEY, retry: { attempts: 1 } }));

  for (const id of [0, 0, 1, 2]) await shipOrder(sql, id);
  await sql`alter table outbox add constraint broken check (false) not valid`;
  await expect(shipOrder(sql, 3)).rejects.toThrow();
  await sql`alter table outbox drop constraint broken`;
  expect(await sql`select id from orders where not shipped`).toMatchObject([{ id: 3 }]);
  await expect(flush()).rejects.toMatchObject({ status: 502 });

  answer = (request) => world.fetch(request).then(away);
  await expect(flush()).rejects.toMatchObject({ status: 502 });
  expect(await world.states()).toEqual({ pending_delivery: 1 });

  answer = world.fetch;
  await Promise.all([flush(), flush()]);
  await world.dispatch();
  expect(world.fake.mailbox.map(({ to }) => to).sort()).toEqual(["ann@example.com", "bob@example.com"]);
  expect(await sql`select refusal from outbox`).toMatchObject([{ refusal: expect.stringMatching(/^to must be/) }]);
});
