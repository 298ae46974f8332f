import { expect, test } from "vitest";
import { HOUR, MINUTE } from "@/lib/base/clock";
import { runLifts } from "@/lib/operations/suppressions/run-lifts";
import { accept } from "@/lib/providers/fake/scenarios";
import { seededRandom } from "@/test/support/random";
import { worldForTest } from "@/test/support/world";
import { moment } from "./finding";

// Random histories of one person after another. The page is judged by what the fake provider saw.

const PEOPLE = Number(process.env.HISTORIES ?? 12);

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

function personIn(world, address, random) {
  const pick = (items) => items[Math.floor(random() * items.length)];
  const path = `/people/${world.ctx.vault.hash("address", address)}`;
  /** Messages of which someone has agreed to a second copy. */
  const consented = new Set();
  let notices = 0;

  const keys = new Map();
  const requestsFor = (id) =>
    world.fake.requests.filter(({ tag, key }) => tag?.startsWith(id) || key === keys.get(id) || key?.includes(id));
  const copiesOf = (id) =>
    world.fake.mailbox.filter((mail) => requestsFor(id).some((request) => request.id === mail.id));

  function checkClaims({ id, headline, advice, reply }, told) {
    expect(headline, told).not.toMatch(/\w_\w|undefined|null/);
    const [copies, said] = [copiesOf(id).length, `${headline} ${advice} ${reply}`];
    if (/was delivered/.test(said)) expect(copies, `${told}: ${said}`).toBeGreaterThan(0);
    if (/was not sent(?! again)|never sent|not gone out|never arrived|turned away/.test(said) && !consented.has(id))
      expect(copies, `${told}: ${said}`).toBe(0);
    const [, from, to = from] = /We sent .*? (?:on|between) (.+? UTC)(?: and (.+? UTC))?/.exec(reply) ?? [];
    const times = requestsFor(id).map(({ at }) => moment(at));
    if (from) expect(times, `${told}: ${said}`).toEqual(expect.arrayContaining([from, to]));
  }

  async function read(told) {
    const page = (await world.get(path)).body;
    for (const { id, idempotencyKey } of page.messages) keys.set(id, idempotencyKey);
    const findings = [...page.problems, page.explained ?? []].flat();
    for (const finding of findings) checkClaims(finding, told);
    const newestLinks = page.verifications.filter(({ final }) => !final).map(({ delivery }) => delivery.messageId);
    const stuck = page.messages.filter(
      ({ id, state, verificationId }) =>
        !["accepted", "delivered", "closed"].includes(state) && (!verificationId || newestLinks.includes(id)),
    );
    const listed = page.problems.flatMap(({ messageIds }) => messageIds);
    expect(listed, told).toEqual(expect.arrayContaining(stuck.map(({ id }) => id)));
    const expired = page.verifications.filter(({ final, status }) => !final && status === "expired");
    if (stuck.length + expired.length + page.suppressions.length > 0) expect(page.tone, told).not.toBe("good");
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

  const notice = () => world.send(address, { reference: `ORD-${++notices}` });
  const STEPS = {
    notice,
    "two notices": async () => [await notice(), await notice()],
    "sign-up": () => world.post("/verifications", { accountId: address, email: address }),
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
    for (let step = 0; step < 12; step++) {
      const name = step % 3 === 2 ? "any repair" : pick(Object.keys(STEPS));
      told += `, ${name}`;
      await STEPS[name](told);
      await read(told);
    }

    // Support takes the first repair that fits what the person says they have, until nothing is open.
    world.fake.script(address, []);
    for (let round = 0; ; round++) {
      await settle();
      const { problems } = await read(`${told}, round ${round}`);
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
      else world.clock.advance(HOUR);
    }
    for (const { id, state, verificationId } of (await read(told)).messages) {
      if (verificationId) continue;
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
    const world = await worldForTest({ fakes: { main: { type } }, seed });
    const random = seededRandom(seed);
    for (let person = 0; person < PEOPLE; person++) await personIn(world, `person${person}@example.com`, random)();
  },
  PEOPLE * 10_000,
);
