import { randomBytes } from "node:crypto";
import postgres from "postgres";
import { expect, onTestFinished, test, vi } from "vitest";
import { DAY } from "@/lib/base/clock";
import { enforceRetention } from "@/lib/ledger/removal/retention";
import { worldForTest } from "@/test/support/world";
import { ANN, addressesIn, BOB, CYD, DIA, idIn, mailWith, people, signedIn, smtpWorld, withSmtp } from "./support";

const mailedIn = (mails) => mails.flatMap(({ mailed }) => mailed).sort();
const mailTo = (shown, headers = "") => mailWith(headers).replace(ANN, shown.join(",\n "));
const bodyOf = (kilobytes) => `${"x".repeat(998)}\n`.repeat(kilobytes);
const onWire = (mail) => mail.replaceAll("\n", "\r\n");

test("a large envelope becomes messages of at most 50, and a relay is shown everyone", async () => {
  const world = await smtpWorld();
  const client = await signedIn(world.port);
  const [shown, blind] = [people(90), people(15, "q")];
  const mail = mailTo(shown, "Message-ID: <1@example.com>");
  const id = idIn(await client.send(mail, [...blind, ...shown]));
  expect(idIn(await client.send(mail, [...shown, ...blind])), "a repeat").toBe(id);
  const mails = await world.arrivals();
  expect(mailedIn(mails)).toEqual([...shown, ...blind]);
  expect(mails.map(({ mailed }) => mailed.length).sort()).toEqual([1, 1, 1, 1, 1, 50, 50]);
  for (const { to } of mails) expect(addressesIn(to).sort()).toEqual(shown);
});

test("the messages of one mail store its body once, which outlasts a re-render and an erasure and goes with the last of them", async () => {
  const world = await smtpWorld();
  const [body, blind] = [randomBytes(1_100_000).toString("base64").replace(/.{76}/g, "$&\n"), people(50)];
  const mail = `${mailTo(["undisclosed-recipients:;"], "X-PM-Tag: news")}\n${body}`;
  const id = idIn(await (await signedIn(world.port)).send(mail, blind));
  const stored = async () =>
    (
      await world.rows(
        "select coalesce(sum(length(sealed)), 0)::int as bytes from (select sealed from contents union all select sealed from bodies) kept",
      )
    )[0].bytes;
  expect((await world.post(`/messages/${id}/retry`, { rerender: true })).status).toBe(200);
  expect((await world.get(`/messages/${id}/timeline`)).body.droppedHeaders).toEqual(["X-PM-Tag"]);
  expect(await stored()).toBeLessThan(1_700_000);
  await world.post("/bulk-actions", { action: "close", filter: { stream: "shipment" } });
  await world.runBulk();
  for (const verb of ["reopen", "retry"]) await world.post(`/messages/${id}/${verb}`);
  await world.post("/erasures", { address: blind[1] });
  expect(await world.arrivals()).toMatchObject([
    { mailed: [blind[0]], text: expect.stringContaining(body.slice(-100)) },
  ]);
  world.clock.advance(8 * DAY);
  await enforceRetention(world.ctx, world.limits());
  expect(await stored()).toBe(0);
});

test("through an HTTP provider each part shows only its own, and no blind copy to another", async () => {
  const world = await withSmtp(await worldForTest({ fakes: { main: { type: "postmark" } }, settings: { smtp: {} } }));
  await (await signedIn(world.port)).send(mailWith(), [ANN, ...people(60)]);
  await world.dispatch();
  expect(await world.states()).toEqual({ accepted: 61 });
  const requests = world.fake.requests.map(({ bytes }) => JSON.parse(bytes));
  expect(requests.filter(({ Bcc }) => Bcc).map(({ To }) => To)).toEqual([ANN]);
  expect(requests.filter(({ To, Cc }) => Cc || To.includes(","))).toEqual([]);
});

test("a mail is taken for all of its envelope, up to 1,000, or for nobody", async () => {
  const world = await smtpWorld();
  const client = await signedIn(world.port);
  expect(await client.send(mailWith(), people(1001))).toMatch(/^554 5\.5\.3 A mail may have 1000 recipients/);
  for (const unusable of ["a@[127.0.0.1]", "root", "z\xC3\xB6e@example.com"])
    expect(await client.send(mailWith(), [ANN, unusable, BOB])).toMatch(/^554 5\.1\.3 .*Nobody was mailed/);
  expect(await world.states()).toEqual({});
  expect(await client.send(mailWith(), people(1000))).toMatch(/^250 /);
  expect(await world.states()).toEqual({ pending_delivery: 1000 });
});

test("under the sender's key, new addresses are taken and known ones replayed, however a relay splits them", async () => {
  const world = await smtpWorld();
  const [client, other] = [await signedIn(world.port), await signedIn(world.port)];
  const [eve, fay, gus] = people(3);
  const mail = mailTo([ANN, BOB, CYD], "Idempotency-Key: notice");
  async function send(to) {
    const id = idIn(await client.send(mail, to));
    return [id, mailedIn(await world.arrivals())];
  }
  const [first] = await send([ANN, eve]);
  expect(await world.message(first)).toMatchObject({ idempotencyKey: "notice" });
  const [second, mailed] = await send([BOB, CYD, DIA]);
  expect(mailed).toEqual([BOB, CYD, DIA]);
  expect(await send([DIA])).toEqual([second, []]);
  expect(await send([eve, ANN])).toEqual([first, []]);
  expect(await send([ANN, CYD, DIA, eve, fay])).toEqual([first, [fay]]);
  await Promise.all([client.send(mail, [gus]), other.send(mail, [gus, BOB])]);
  expect(mailedIn(await world.arrivals()), "two at once").toEqual([gus]);

  expect(await client.send(`${mail}!`, ["new@example.com"])).toMatch(/^554 .*differs in: .*the text part/);
  const toAnother = mailTo(["new@example.com"], "Idempotency-Key: notice");
  expect(await client.send(toAnother, ["new@example.com"])).toMatch(/^554 .*differs in: the recipients/);
  expect(await world.states()).toEqual({ accepted: 7 });
});

test("clients that stall in large mail stop no other, and one that is cut off is not stored", async () => {
  const world = await smtpWorld();
  const [other, ...stalled] = await Promise.all(Array.from({ length: 11 }, () => signedIn(world.port)));
  for (const client of stalled) {
    await client.begin();
    client.socket.write(onWire(mailWith("", bodyOf(300))));
  }
  expect(await other.send(mailWith("", bodyOf(300)))).toMatch(/^250 /);
  for (const client of stalled.splice(0, 9)) client.socket.destroy();
  expect(await stalled[0].say(".")).toMatch(/^250 /);
  expect(await world.states()).toEqual({ pending_delivery: 2 });
  expect(world.logs.filter(({ level }) => level === "error")).toEqual([]);
});

test("where stalled mail has filled the room, the one in the way is told so and the rest goes on", async () => {
  const world = await smtpWorld();
  const [other, ...stalled] = await Promise.all(Array.from({ length: 8 }, () => signedIn(world.port)));
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
  onTestFinished(() => void vi.useRealTimers());
  const large = onWire(mailWith("", bodyOf(10_000)));
  for (const client of stalled) {
    await client.begin();
    await new Promise((resolve) => client.socket.write(large, resolve));
  }
  let reply = "";
  Promise.race(stalled.map(({ hear }) => hear())).then((heard) => {
    reply = heard;
  });
  await vi.waitUntil(() => vi.advanceTimersByTime(10_000) && reply, 30_000);
  vi.useRealTimers();
  expect(reply).toMatch(/^421 4\.4\.2 The mail has stalled/);
  expect(await other.send(mailWith("", bodyOf(9000)))).toMatch(/^250 /);
});

test.each([
  ["small mail", mailWith(), [ANN]],
  ["large mail", mailWith("", bodyOf(400)), [ANN]],
  ["mail in several messages", mailWith(), [CYD, DIA]],
])("%s is not stored once its client has given up waiting, and another's is", async (_, mail, to) => {
  const world = await smtpWorld();
  const [leaving, staying] = [await signedIn(world.port), await signedIn(world.port)];
  const other = postgres(world.databaseUrl, { max: 2 });
  onTestFinished(() => other.end());
  await other.begin(async (tx) => {
    await tx`lock table messages in exclusive mode`;
    await Promise.all([leaving.begin(to), staying.begin([BOB])]);
    for (const { socket } of [leaving, staying]) socket.write(`${onWire(mail)}\r\n.\r\n`);
    const waiting = () =>
      other`select from pg_stat_activity where wait_event_type = 'Lock' and datname = current_database()`;
    await expect.poll(waiting, { timeout: 30_000 }).not.toHaveLength(0);
    await new Promise((resolve) => leaving.socket.end("QUIT\r\n", resolve));
  });
  expect(await staying.hear()).toMatch(/^250 /);
  expect(await staying.send(mail, to)).toMatch(/^250 /);
  expect(mailedIn(await world.arrivals())).toEqual([BOB, ...to].sort());
});
