import { expect, test } from "vitest";
import { MINUTE } from "@/lib/base/clock";
import { runEveryPass } from "@/lib/runtime/passes";
import { settingsWarnings } from "@/lib/settings/summary";
import { watchedWorld } from "@/test/support/alerts";
import { routes, serveRoutes } from "@/test/support/api";
import { receiverForTest } from "@/test/support/receiver";
import { API_KEY, BASE_URL, worldForTest } from "@/test/support/world";

const [ANN, TOKEN, CODE] = ["ann@example.com", "Zm9vYmFyLXRva2VuLTEyMzQ1", "493817"];
const RESET = {
  stream: "sign-in",
  subject: `${CODE} is your code`,
  text: `Enter ${CODE}, or open myapp://reset/${TOKEN}`,
};

/** Every stored value as text, the sealed ones opened. */
async function everythingStored({ rows, ctx }) {
  const tables = await rows("select tablename from pg_tables where schemaname = 'public' and tablename <> 'data_keys'");
  const all = await Promise.all(tables.map(({ tablename }) => rows(`select * from "${tablename}"`)));
  return JSON.stringify(
    all
      .flat()
      .flatMap(Object.values)
      .map((value) => (Buffer.isBuffer(value) ? ctx.vault.open(value) : value)),
  );
}

test("a reset goes before notices, is never shown, and no row opens to it once it is accepted", async () => {
  const world = await worldForTest({
    fakes: { main: { type: "resend", echo: true } },
    settings: { providers: { main: { concurrency: 1 } } },
  });
  await world.post("/suppressions", { address: ANN, reason: "unsubscribe" });
  await world.sendMany(3);
  world.fake.script(ANN, [{ kind: "unavailable" }, { kind: "accept", then: "soft_bounced" }]);
  const { id, secret, createdAt, expiresAt } = await world.send(ANN, RESET);
  expect([secret, Date.parse(expiresAt) - Date.parse(createdAt)]).toEqual([true, 15 * MINUTE]);
  expect((await world.get(`/messages/${id}/preview`)).body.detail).toMatch(/secret/);
  expect(await everythingStored(world)).toContain(TOKEN);

  await world.drain();
  expect(world.fake.requests[0].to).toBe(ANN);
  const { headers, body } = world.fake.webhook(world.fake.events().findLast(({ kind }) => kind === "soft_bounced"));
  await world.post("/api/hooks/main", body, Object.fromEntries(headers));
  await world.reconcile();
  expect((await world.message(id)).events.map(({ diagnostic }) => diagnostic).join()).toMatch(
    /552 5.2.2 Mailbox full.*Enter/,
  );
  expect(await everythingStored(world)).not.toMatch(new RegExp(`${TOKEN}|${CODE}`));
  expect((await world.post(`/messages/${id}/retry`, { acceptDuplicateRisk: true })).body.detail).toMatch(
    /^Secret mail is not kept/,
  );
});

test("late sign-in mail alerts and is listed for support; when it expires it is closed, its content goes, and the app is told", async () => {
  const receiver = await receiverForTest();
  const webhooks = [
    { url: receiver.url, secret: `whsec_${btoa("a secret for tests only")}`, events: ["message.closed"] },
  ];
  const world = await watchedWorld({ settings: { webhooks } });
  await world.post("/suppressions", { address: "blocked@example.com", reason: "manual" });
  const [inReview] = [await world.send("malformed@example.com", RESET), await world.send("blocked@example.com", RESET)];
  await world.dispatch();
  await world.post("/streams/sign-in/pause");
  const waiting = await world.send(ANN, RESET);
  await world.live(4 * MINUTE);
  const { summary, path } = (await world.alerts()).find(({ rule }) => rule === "stream_waiting");
  expect(summary).toMatch(/not gone out to 2 people.*paused the stream sign-in/);
  expect(await world.rowsBehind(BASE_URL + path)).toHaveLength(2);
  expect((await world.get("/troubles")).body.items).toContainEqual(
    expect.objectContaining({ kind: "stream_late", people: 2 }),
  );
  expect((await world.get("/stuck-messages")).body.items.map(({ id }) => id)).toEqual([inReview.id, waiting.id]);
  expect((await world.post(`/messages/${inReview.id}/retry`, { stream: "shipment" })).status).toBe(422);

  // The settings change, and the mail stays secret.
  const { ctx } = await world.openProcess({ webhooks, streams: { "sign-in": { lifetime: "1d" } } });
  world.clock.advance(15 * MINUTE);
  await runEveryPass(ctx);
  expect(await world.states()).toEqual({ closed: 2, undeliverable: 1 });
  expect(await world.rows("select from contents")).toEqual([]);
  expect(receiver.bodies().map(({ data }) => data.reason)).toEqual(["expired", "expired"]);
});

test("a mailbox's cap is exact over two processes and in a batch, and a repeat is no new mail", async () => {
  const world = await worldForTest();
  const doors = [world.fetch, serveRoutes(await world.openProcess(), routes)];
  const ask = (n) => {
    const headers = { authorization: `Bearer ${API_KEY}`, "idempotency-key": `reset-${n}` };
    return doors[n % 2](
      new Request(`${BASE_URL}/api/v1/messages`, {
        method: "POST",
        headers,
        body: JSON.stringify({ ...RESET, to: `Ann+${n}@example.com` }),
      }),
    );
  };
  const answers = await Promise.all(Array.from({ length: 16 }, (_, n) => ask(n)));
  expect(answers.map(({ status }) => status).sort()).toEqual([...Array(10).fill(202), ...Array(6).fill(429)]);
  expect(answers.find(({ status }) => status === 429).headers.get("retry-after")).toBe("3600");
  expect((await ask(answers.findIndex(({ status }) => status === 202))).status).toBe(202);
  expect((await world.send(ANN)).state).toBe("pending_delivery");

  const messages = Array.from({ length: 12 }, (_, n) => ({
    ...RESET,
    to: "bob@example.com",
    idempotencyKey: `batch-${n}`,
  }));
  const { items } = (await world.post("/messages/batch", { messages })).body;
  expect(items.map(({ error }) => error?.code).slice(9)).toEqual([undefined, "mailbox_cap", "mailbox_cap"]);
});

test("the guard for staging closes other mail, copies and what was already waiting too", async () => {
  const world = await worldForTest({
    fakes: { main: { type: "smtp" } },
    settings: { recipients: { allow: ["@Team.example", ANN] } },
  });
  const production = serveRoutes(await world.openProcess({}), routes);
  const headers = { authorization: `Bearer ${API_KEY}`, "idempotency-key": "earlier" };
  const body = JSON.stringify({
    stream: "shipment",
    to: "cy@team.example",
    bcc: "customer@example.org",
    subject: "Hello",
    text: "Hello.",
  });
  const earlier = await (
    await production(new Request(`${BASE_URL}/api/v1/messages`, { method: "POST", headers, body }))
  ).json();

  expect(await world.send("bob@example.com")).toMatchObject({ state: "closed", reason: "not_allowed" });
  expect((await world.verify("bob@sub.team.example")).delivery.reason).toBe("not_allowed");
  expect(await world.send("bob@example.com", { cc: "ANN@example.com" })).toMatchObject({
    state: "pending_delivery",
    copies: [{ reason: "not_allowed" }],
  });
  await world.dispatch();
  expect(world.fake.mailbox.map(({ to }) => to).sort()).toEqual(["ANN@example.com", "cy@team.example"]);
  expect(await world.message(earlier.id)).toMatchObject({ state: "accepted", copies: [{ reason: "not_allowed" }] });
});

test("sign-in mail with no way in is refused", async () => {
  const world = await worldForTest();
  const cases = [
    ["password-reset", { link: "" }],
    ["magic-link", { link: "/in?token=1" }],
    ["magic-link", { link: "javascript:alert(1)" }],
    ["password-reset", { link: " Java\tScript:alert(1)" }],
    ["password-reset", { link: "data:text/html,Hello" }],
    ["magic-link", { link: ["javascript:alert(1)"] }],
    ["sign-in-code", { code: " " }],
  ];
  for (const [template, data] of cases) {
    const answer = await world.post(
      "/messages",
      { stream: "sign-in", to: ANN, template, data },
      { "idempotency-key": template },
    );
    expect(answer).toMatchObject({ status: 422, body: { field: `data.${Object.keys(data)}` } });
  }
  await world.send(ANN, { stream: "sign-in", template: "magic-link", data: { link: "shop://sign-in?token=1" } });
});

test("an app's folder of templates that is not there is named at the start", async () => {
  const { ctx } = await worldForTest({ settings: { apps: { shop: { templates: "./no-such-folder" } } } });
  expect(settingsWarnings(ctx.settings)).toEqual([
    expect.stringMatching(/apps.shop.templates names .*no-such-folder, which does not exist/),
  ]);
});
