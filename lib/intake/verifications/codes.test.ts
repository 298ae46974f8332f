import { expect, test } from "vitest";
import { DAY, MINUTE } from "@/lib/base/clock";
import { routes, serveRoutes } from "@/test/support/api";
import { asApp } from "@/test/support/apps";
import { API_KEY, BASE_URL, worldForTest } from "@/test/support/world";

const ANN = "ann@example.com";
const otherThan = (code) => String((Number(code) + 1) % 1e6).padStart(6, "0");

async function withCodes() {
  const world = await worldForTest({ settings: { apps: { shop: null }, verification: { perMailbox: { max: 50 } } } });
  async function newestCode() {
    await world.dispatch();
    return /\b\d{6}\b/.exec(world.fake.mailbox.at(-1).text)[0];
  }
  return {
    ...world,
    newestCode,
    async start(email = ANN, accountId = email, app = world) {
      const { body } = await app.post("/verifications", { accountId, email, method: "code" });
      return { id: body.id, code: await newestCode() };
    },
    async guess(id, code) {
      const { status, body } = await world.post(`/verifications/${id}/confirm`, { code });
      return `${status} ${body.code ?? body.status}`;
    },
  };
}

test("a code verifies as it is typed, is no token, and a wrong one fails even afterwards", async () => {
  const world = await withCodes();
  const [{ id, code }, other] = [await world.start(), await world.start("bob@example.com")];
  expect(world.fake.mailbox[0].text).not.toContain("slv_");
  expect((await world.post("/verifications/confirm", { token: code })).status).toBe(404);
  expect(await world.guess(id, otherThan(code))).toBe("422 wrong_code");
  expect(await world.guess(id, `${code.slice(0, 3)} ${code.slice(3)}`)).toBe("200 verified");
  expect([await world.guess(id, otherThan(code)), await world.guess(id, code)]).toEqual([
    "422 wrong_code",
    "200 verified",
  ]);
  const { method, delivery } = await world.verification(id);
  expect([method, delivery.state]).toEqual(["code", "delivered"]);
  expect(JSON.stringify((await world.get(`/messages/${delivery.messageId}/preview`)).body)).not.toContain(code);

  world.clock.advance(10 * MINUTE);
  expect(await world.guess(other.id, other.code)).toBe("410 link_expired");
  await world.post(`/verifications/${other.id}/resend`);
  const next = await world.newestCode();
  if (next !== other.code) expect(await world.guess(other.id, other.code)).toBe("422 wrong_code");
  expect(await world.guess(other.id, next)).toBe("200 verified");
});

test("200 guesses at once, over two processes, get five tries", async () => {
  const world = await withCodes();
  const { id, code } = await world.start();
  const doors = [world.fetch, serveRoutes(await world.openProcess(), routes)];
  const init = {
    method: "POST",
    headers: { authorization: `Bearer ${API_KEY}` },
    body: JSON.stringify({ code: otherThan(code) }),
  };
  const answers = await Promise.all(
    Array.from({ length: 200 }, (_, n) =>
      doors[n % 2](new Request(`${BASE_URL}/api/v1/verifications/${id}/confirm`, init)),
    ),
  );
  expect([422, 410].map((wanted) => answers.filter(({ status }) => status === wanted).length)).toEqual([5, 195]);
  expect(await world.guess(id, code)).toBe("410 code_locked");
});

test("a mailbox gets twenty wrong tries a day across accounts, plus-tags and apps, and then only links work", async () => {
  const world = await withCodes();
  const shop = await asApp(world, "shop");
  const started = [];
  for (let n = 0; n < 6; n++) started.push(await world.start(`ann+${n}@example.com`, `${n}`, n % 2 ? shop : world));
  const guesses = await Promise.all(
    started.flatMap(({ id, code }) => [1, 2, 3, 4].map(() => world.guess(id, otherThan(code)))),
  );
  expect(guesses.filter((answer) => answer === "422 wrong_code")).toHaveLength(20);
  expect(await world.guess(started[0].id, started[0].code)).toBe("410 code_locked");

  await world.verify("ann+0@example.com", { accountId: "0" });
  await world.dispatch();
  expect((await world.post("/verifications/confirm", { token: world.tokenSentTo("ann+0@example.com") })).status).toBe(
    200,
  );
  world.clock.advance(DAY);
  const { id, code } = await world.start();
  expect(await world.guess(id, code)).toBe("200 verified");
});

test("a bounce that quotes the mail is stored without its code, and one about a link keeps the server's figures", async () => {
  const world = await worldForTest({ fakes: { main: { type: "resend", echo: true } } });
  for (const to of [ANN, "bob@example.com"]) world.fake.script(to, [{ kind: "accept", then: "soft_bounced" }]);
  const byCode = await world.verify(ANN, { method: "code" });
  const own = { link: "https://shop.example/v", subject: "Order 482913", text: "Order 482913: https://shop.example/v" };
  const byLink = await world.verify("bob@example.com", own);
  await world.drain();
  for (const event of world.fake.events().filter(({ kind }) => kind === "soft_bounced")) {
    const { headers, body } = world.fake.webhook({ ...event, diagnostic: `${event.diagnostic} (quota 104857)` });
    await world.post("/api/hooks/main", body, Object.fromEntries(headers));
  }
  await world.reconcile();
  const said = async ({ delivery }) =>
    (await world.message(delivery.messageId)).events.map((one) => one.diagnostic).join();
  expect(await said(byCode)).toMatch(/552 5.2.2 Mailbox full.*\[hidden\]/s);
  expect(await said(byCode)).not.toMatch(/\d{6}/);
  expect(await said(byLink)).toContain("104857");
  expect(await said(byLink)).not.toContain("482913");
});
