import { expect, test } from "vitest";
import { DAY, HOUR, iso, MINUTE } from "@/lib/base/clock";
import { runLifts } from "@/lib/operations/suppressions/run-lifts";
import { accept } from "@/lib/providers/fake/scenarios";
import { seededRandom } from "@/test/support/random";
import { API_KEY, worldForTest } from "@/test/support/world";
import { momentIn } from "./finding";

// Random histories of one person after another. The page is judged by what the fake provider saw.

const PEOPLE = Number(process.env.HISTORIES ?? 8);

const moment = momentIn("UTC");

const RESET = { stream: "sign-in", template: "password-reset", data: { link: "https://app.example.com/r?t=secret" } };

const FATES = [
  [],
  [],
  [accept("bounced")],
  [accept("soft_bounced")],
  [accept("complained")],
  [{ kind: "invalid_request" }],
  Array(6).fill({ kind: "unavailable" }),
  [{ kind: "lose_reply", sent: true }],
  [{ kind: "lose_reply", sent: false }],
];

function personIn(world, address, random, apps) {
  const pick = (items) => items[Math.floor(random() * items.length)];
  const path = `/people/${world.ctx.vault.hash("address", address)}`;
  /** Messages of which someone has agreed to a second copy. */
  const consented = new Set();
  let notices = 0;
  /** Who asked for each verification and each reset, and the wrong tries at each code's message. */
  const [owners, wrongTries] = [new Map(), new Map()];

  const keys = new Map();
  const requestsFor = (id) =>
    world.fake.requests.filter(({ tag, key }) => tag?.startsWith(id) || key === keys.get(id) || key?.includes(id));
  const copiesOf = (id) =>
    world.fake.mailbox.filter((mail) => requestsFor(id).some((request) => request.id === mail.id));

  function checkClaims({ id, headline, advice, reply }, told) {
    expect(headline, told).not.toMatch(/\w_\w|undefined|null/);
    const [copies, said] = [copiesOf(id).length, `${headline} ${advice} ${reply}`];
    if (/was delivered/.test(said)) expect(copies, `${told}: ${said}`).toBeGreaterThan(0);
    if (
      /was not sent(?! again)|never sent|not gone out|never arrived|turned away|was stopped|email bounced/.test(said) &&
      !consented.has(id)
    )
      expect(copies, `${told}: ${said}`).toBe(0);
    const [, from, to = from] = /We sent .*? (?:on|between) (.+? UTC)(?: and (.+? UTC))?/.exec(reply) ?? [];
    const times = requestsFor(id).map(({ at }) => moment(at));
    if (from) expect(times, `${told}: ${said}`).toEqual(expect.arrayContaining([from, to]));
  }

  /** The headline, the first button and the reply are about this case, and about no other. */
  function checkCase(found, { verifications, messages }, told) {
    const { id, kind, app, accountId, verificationId, headline, reply, repairs, messageIds } = found;
    const said = `${told}: ${headline} ${reply}`;
    const [first] = repairs.filter(({ allowed }) => allowed);
    if (first && first.action !== "lift")
      expect([id, verificationId], said).toContain(first.request.path.split("/")[2]);
    if (kind === "verification" || kind === "sign_in")
      expect({ app, accountId }, said).toEqual(owners.get(verificationId ?? id));
    if (kind === "sign_in") expect(`${headline}|${reply}`, said).toMatch(/password reset.*\|.*password reset/);
    if (kind !== "verification")
      return expect(`${headline} ${reply}`, said).not.toMatch(/confirmation|already confirmed|verified/);

    const { status, final, delivery } = verifications.find((one) => one.id === verificationId);
    expect([id, /already confirmed/.test(reply)], said).toEqual([delivery.messageId, status === "verified"]);
    expect(reply, said).not.toMatch(/ORD-|password/);
    if (/never sent|never arrived/.test(headline) && !/may/.test(headline))
      expect(messageIds.flatMap(copiesOf), said).toEqual([]);
    if (final || (wrongTries.get(id) ?? 0) < 5) return expect(headline, said).not.toMatch(/code is locked/);
    expect(first?.action, said).not.toBe("retry");
    if (messages.find((one) => one.id === id).state === "delivered") expect(headline, said).toMatch(/wrong tries/);
  }

  async function read(told) {
    const page = (await world.get(path)).body;
    for (const { id, idempotencyKey } of page.messages) keys.set(id, idempotencyKey);
    const findings = [...page.cases, ...page.facts];
    for (const finding of findings) checkClaims(finding, told);
    for (const found of findings) checkCase(found, page, told);
    expect(page.cases.flatMap(({ verificationId }) => verificationId ?? []).sort(), told).toEqual(
      page.verifications.map(({ id }) => id).sort(),
    );
    const asked = pick(page.messages);
    const { cases, reply } = (await world.get(`${path}?message=${asked.id}`)).body;
    expect([cases[0].messageIds, reply], told).toEqual([expect.arrayContaining([asked.id]), cases[0].reply]);

    const newestLinks = page.verifications.filter(({ final }) => !final).map(({ delivery }) => delivery.messageId);
    const stuck = page.messages.filter(
      ({ id, state, verificationId }) =>
        !["accepted", "delivered", "closed"].includes(state) && (!verificationId || newestLinks.includes(id)),
    );
    const idsIn = (some) => some.flatMap(({ messageIds }) => messageIds);
    const missed = page.messages.filter(({ secret, reason }) => secret && reason === "expired");
    expect(idsIn(findings), told).toEqual(expect.arrayContaining([...stuck, ...missed].map(({ id }) => id)));
    const isEarly = ({ state, sendAt }) => state === "pending_delivery" && Date.parse(sendAt) > world.clock.now();
    for (const { id } of page.messages.filter(isEarly)) expect(idsIn(page.problems), told).not.toContain(id);
    const unsubscribed = page.suppressions.some(({ reason }) => reason === "unsubscribe");
    const failing = stuck.filter(
      (one) => !isEarly(one) && !one.secret && !(unsubscribed && one.reason === "suppressed"),
    );
    expect(idsIn(page.problems), told).toEqual(expect.arrayContaining(failing.map(({ id }) => id)));
    const expired = page.verifications.filter(({ final, status }) => !final && status === "expired");
    if (failing.length + expired.length > 0) expect(page.tone, told).not.toBe("good");
    return { ...page, findings };
  }

  async function carryOut({ request: { method, path, body }, needs }, told, mayRepeat = true) {
    const answer = await world.call(
      method,
      path,
      body && { ...body, ...(needs.includes("reason") && { reason: "Asked" }) },
    );
    expect(answer.status, `${told}: ${path} ${answer.body.detail}`).toBeLessThan(300);
    if (body?.acceptDuplicateRisk && mayRepeat) consented.add(path.split("/")[2]);
  }

  async function settle() {
    await world.drain();
    world.clock.advance(6 * MINUTE);
    await world.reconcile();
    await runLifts(world.ctx, world.limits());
  }

  /** As one of two accounts, in one of two apps. A cap may refuse it. */
  async function ask(route, fields) {
    const [app, accountId] = [pick(Object.keys(apps)), `${pick(["one", "two"])}-${address.split("@")[0]}`];
    const headers = { authorization: `Bearer ${apps[app]}`, "idempotency-key": crypto.randomUUID() };
    const { body } = await world.post(route, { accountId, ...fields }, headers);
    owners.set(body.id, { app, accountId });
  }

  const notice = () => world.send(address, { reference: `ORD-${++notices}` });
  const STEPS = {
    notice,
    "two notices": async () => [await notice(), await notice()],
    scheduled: () => world.send(address, { reference: `ORD-${++notices}`, sendAt: iso(world.clock.now() + 2 * HOUR) }),
    "sign-up": () => ask("/verifications", { email: address }),
    "sign-up by code": () => ask("/verifications", { email: address, method: "code" }),
    "another address": () => ask("/verifications", { email: `right-${address}` }),
    reset: () => ask("/messages", { ...RESET, to: address }),
    async "late reset"() {
      await ask("/messages", { ...RESET, to: address });
      world.clock.advance(2 * HOUR);
      await world.reconcile();
    },
    async "wrong codes"() {
      await ask("/verifications", { email: address, method: "code" });
      await world.drain(MINUTE);
      for (const { id, delivery } of (await world.get(path)).body.verifications)
        for (let count = 0; count < 5; count++) {
          const { code } = (await world.post(`/verifications/${id}/confirm`, { code: "wrong" })).body;
          if (code === "wrong_code") wrongTries.set(delivery.messageId, (wrongTries.get(delivery.messageId) ?? 0) + 1);
        }
    },
    async click() {
      const mail = world.fake.mailbox.findLast(({ to, text }) => to === address && text.includes("slv_"));
      if (mail) await world.post("/verifications/confirm", { token: /slv_[\w-]+/.exec(mail.text)[0] });
    },
    "trouble ahead": () => world.fake.script(address, pick(FATES)),
    "more trouble": () => world.fake.script(address, [...pick(FATES), ...pick(FATES)]),
    "by hand": () => world.post("/suppressions", { address, stream: pick([null, "shipment"]) }),
    import: () => world.post("/suppressions/import", `${address},${pick(["unsubscribe", "bounce"])}`),
    dispatch: () => world.dispatch(),
    settle,
    "settle again": settle,
    hours: async () => {
      world.clock.advance(pick([1, 25]) * HOUR);
      await world.reconcile();
    },
    async "any repair"(told) {
      const offered = pick(
        (await read(told)).findings.flatMap(({ repairs }) =>
          repairs.filter(({ allowed, action }) => allowed && action !== "mark_sent"),
        ),
      );
      if (offered) await carryOut(offered, told);
    },
  };

  return async function live() {
    let told = address;
    world.fake.script(address, pick(FATES));
    await notice();
    for (let step = 0; step < 15; step++) {
      const name = step % 3 === 2 ? "any repair" : pick(Object.keys(STEPS));
      told += `, ${name}`;
      await STEPS[name](told);
      await read(told);
    }

    // Support takes the first repair that fits what the person says they have, until nothing is open.
    world.fake.script(address, []);
    for (let round = 0; ; round++) {
      await settle();
      // Only the person can ask for sign-in mail again, and only time unlocks a mailbox.
      const { cases } = await read(`${told}, round ${round}`);
      const problems = cases.filter(({ open, kind }) => open && kind !== "sign_in");
      if (problems.length === 0) break;
      expect(round, `${told}: ${problems[0].headline}`).toBeLessThan(25);
      const fitting = ({ id, repairs }) =>
        repairs.filter(({ allowed, action, request }) => {
          const hasIt = copiesOf(id).length > 0;
          if (action === "mark_sent") return allowed && hasIt;
          return allowed && action !== "reject" && action !== "close" && !(hasIt && request.body?.acceptDuplicateRisk);
        });
      const [safe] = problems.flatMap(fitting);
      if (safe) await carryOut(safe, told, false);
      else world.clock.advance(/No code works/.test(problems[0].headline) ? DAY : HOUR);
    }
    const { messages, facts } = await read(told);
    for (const { id, state, verificationId, secret } of messages) {
      if (verificationId || secret || facts.some(({ messageIds }) => messageIds.includes(id))) continue;
      if (!consented.has(id)) expect(copiesOf(id).length, told).toBeLessThanOrEqual(1);
      if (state !== "closed") expect(copiesOf(id).length, `${told}: ${state}`).toBeGreaterThan(0);
    }
  };
}

test.each([
  ["infrai", 1],
  ["mailgun", 2],
])(
  "through %s, the page is true, each offer works, and the repairs leave nothing blocked or sent twice",
  async (type, seed) => {
    const world = await worldForTest({ fakes: { main: { type } }, seed, settings: { apps: { shop: {} } } });
    const shop = await world.post("/api-keys", { name: "Shop", scopes: ["send"], app: "shop" });
    const apps = { default: API_KEY, shop: shop.body.key };
    const random = seededRandom(seed);
    for (let person = 0; person < PEOPLE; person++)
      await personIn(world, `person${person}@example.com`, random, apps)();
  },
  PEOPLE * 10_000,
);
