import { HOUR, iso, MINUTE, SECOND } from "@/lib/base/clock";
import { claim } from "@/lib/engine/dispatch/claim";
import { readOutlook } from "@/lib/engine/dispatch/plan";
import { send } from "@/lib/engine/dispatch/send";
import { settle } from "@/lib/engine/dispatch/settle";
import { enforceRetention } from "@/lib/ledger/removal/retention";
import { failWrites } from "../support/failing-writes";
import { seededRandom } from "../support/random";

/** Faults that are about one message or one recipient. */
const SCOPED_REPLIES = [
  { kind: "accept" },
  { kind: "accept", then: "delivered", eventDelayMs: 3 * MINUTE },
  { kind: "accept", then: "nothing" },
  { kind: "accept", then: "soft_bounced", eventDelayMs: MINUTE },
  { kind: "accept", then: "complained" },
  { kind: "invalid_recipient" },
  { kind: "invalid_request" },
  { kind: "defer" },
  { kind: "defer", waitSeconds: 300 },
];

const REPLIES = [
  ...SCOPED_REPLIES,
  { kind: "throttle", retryAfter: "7" },
  { kind: "throttle", retryAfter: "90" },
  { kind: "throttle" },
  { kind: "unavailable" },
  { kind: "unavailable" },
  { kind: "unavailable" },
  { kind: "error", sent: true, eventDelayMs: 2 * MINUTE },
  { kind: "error", sent: false },
  { kind: "lose_reply", sent: true, then: "nothing" },
  { kind: "lose_reply", sent: true },
  { kind: "lose_reply", sent: false },
  { kind: "auth" },
];

/** A relay's answers to one address of several. */
const AT_RCPT = [undefined, undefined, undefined, "defer", "defer", "invalid_recipient"];

const NEW_DOMAIN = "@new.example";
const NEW_SENDER = `billing${NEW_DOMAIN}`;

/** Each address has its own run of replies, so the order in which requests arrive changes nothing. */
export function answerAtRandom(run) {
  for (const [name, fake] of Object.entries(run.world.fakes)) {
    fake.respond(({ from, to }) => {
      const mail = run.mail.get(to);
      if (run.weather[name] && !run.healed) return run.weather[name];
      if (run.healed || mail.isBystander) return { kind: "accept" };
      if (run.refusesSender[name] && from.includes(NEW_DOMAIN)) return { kind: "unverified_sender" };
      const replies = run.calm ? SCOPED_REPLIES : REPLIES;
      const step = replies[Math.floor(mail.luck() * replies.length)];
      mail.gaveCause ||= step.kind === "invalid_recipient" || step.then === "complained";
      return step;
    });
    fake.respondToRecipients((to) => {
      const mail = run.mail.get(to);
      if (run.healed || mail.everyone.length === 1) return undefined;
      const answer = AT_RCPT[Math.floor(mail.luck() * AT_RCPT.length)];
      mail.gaveCause ||= answer === "invalid_recipient";
      return answer;
    });
  }
}

async function takeIn(run, post, { isBystander = false, copies = [] } = {}) {
  const everyone = [];
  for (const kind of ["to", ...copies]) {
    const [to, luck] = [`person${run.mail.size}@example.com`, seededRandom(run.seed * 1000 + run.mail.size)];
    everyone.push({ to, kind, everyone, isBystander, luck, consents: 0, retries: 0 });
    run.mail.set(to, everyone.at(-1));
  }
  const listed = (wanted) => everyone.filter(({ kind }) => kind === wanted).map(({ to }) => to);
  const message = await post(everyone[0].to, copies.length > 0 ? { cc: listed("cc"), bcc: listed("bcc") } : {});
  const ids = [message, ...message.copies].map(({ id }) => id);
  for (const [place, mail] of everyone.entries()) Object.assign(mail, message, { id: ids[place] });
}

const notice = (run) => (to, copies) =>
  run.world.send(
    to,
    {
      ...copies,
      expiresAt: iso(run.world.clock.now() + run.pick([5 * MINUTE, 72 * HOUR, 72 * HOUR])),
      ...run.pick([{}, {}, { from: NEW_SENDER }, { stream: "billing" }]),
    },
    `key:${to}`,
  );

/** A request about one address may reach the others of its message. */
function countRetry(mails, { acceptDuplicateRisk }) {
  for (const mail of new Set(mails.flatMap(({ everyone }) => everyone))) {
    mail.retries++;
    if (acceptDuplicateRisk) mail.consents++;
  }
}

/** A worker that claims up to three messages and is then interrupted, before or after its requests leave. */
async function interruptedWorker(run, fate) {
  const { ctx, fakes } = run.world;
  const name = run.pick(Object.keys(fakes));
  const outlook = await readOutlook(ctx);
  if (outlook.holds.isPaused("provider", name)) return;
  const { claimed } = await claim(ctx, outlook, name, { slots: 3, ordinarySlots: 3, bytes: 1 });
  const sendAll = async () => {
    const before = fakes[name].requests.length;
    const results = [];
    for (const attempt of claimed) results.push(await send(ctx, ctx.providers.get(name), attempt));
    for (const request of fakes[name].requests.slice(before)) run.unheard.add(request);
    return results;
  };
  const sent = run.random() < 0.7 ? await sendAll() : undefined;
  if (fate === "freezes") run.frozen.push(async () => settle(ctx, sent ?? (await sendAll())));
}

async function someMail(run, states) {
  const ids = (await run.world.rows(`select id from deliveries where state = any('{${states}}') order by id`)).map(
    ({ id }) => id,
  );
  const id = run.pick(ids);
  return [...run.mail.values()].find((mail) => mail.id === id);
}

function askedFor(run) {
  return { acceptDuplicateRisk: run.random() < 0.3, provider: run.pick([undefined, undefined, "main", "relay"]) };
}

const dispatch = ({ running, world }) => running.dispatcher.pass(world.limits());

const RETRYABLE = ["needs_review", "unconfirmed", "undeliverable", "accepted", "pending_delivery"];

export const ACTIONS = {
  notice: { weight: 6, act: (run) => takeIn(run, notice(run)) },
  withCopies: {
    weight: 4,
    act: (run) =>
      takeIn(run, notice(run), { copies: run.pick([["cc"], ["cc", "bcc"], ["bcc", "bcc"], ["cc", "cc", "bcc"]]) }),
  },
  signUp: {
    weight: 3,
    act: (run) => takeIn(run, async (to) => run.world.message((await run.world.verify(to)).delivery.messageId)),
  },
  dispatch: { weight: 12, act: dispatch },
  /** Mail that no scoped fault is about. */
  bystander: {
    weight: 3,
    async act(run) {
      await takeIn(run, (to) => run.world.send(to, {}, `key:${to}`), { isBystander: true });
      await dispatch(run);
    },
  },
  senderFault: {
    weight: 2,
    async act(run) {
      run.refusesSender[run.pick(["main", "relay"])] = run.pick([true, true, false]);
      if (!run.calm) return;
      // Several refusals in a row are what could pass for a fault of the whole provider.
      for (const name of ["news", "help", "team"])
        await takeIn(run, (to) => run.world.send(to, { from: name + NEW_DOMAIN }, `key:${to}`));
      await dispatch(run);
    },
  },
  /** The worker's settings lose the `billing` stream, or have it again. */
  reload: {
    weight: 1,
    async act({ world, running, files, pick }) {
      world.rewrite(pick(files), running);
      await running.reloader.reload(running.ctx.actor);
    },
  },
  fullDisk: {
    weight: 1,
    hitsEveryone: true,
    async act(run) {
      const mend = await failWrites(run.world, { when: "new.outcome <> 'unknown'" });
      for (const waitMs of [MINUTE, 0]) {
        await dispatch(run).catch(() => {});
        run.world.clock.advance(waitMs);
      }
      await mend();
      await dispatch(run);
    },
  },
  wait: {
    weight: 10,
    act: ({ world, pick, random }) =>
      world.clock.advance(random() < 0.03 ? 25 * HOUR : pick([1, 3, 3, 10, 50, 50, 600]) * SECOND),
  },
  reconcile: { weight: 4, act: ({ world }) => world.reconcile() },
  crash: { weight: 2, hitsEveryone: true, act: (run) => interruptedWorker(run, "dies") },
  freeze: { weight: 2, hitsEveryone: true, act: (run) => interruptedWorker(run, "freezes") },
  thaw: { weight: 2, act: ({ frozen }) => frozen.shift()?.() },
  weather: {
    weight: 1,
    hitsEveryone: true,
    act: ({ weather, pick }) => {
      weather[pick(["main", "relay"])] = pick([null, null, { kind: "unavailable" }, { kind: "auth" }]);
    },
  },
  pause: {
    weight: 1,
    hitsEveryone: true,
    act: ({ world, pick }) =>
      world.post(`/providers/${pick(["main", "relay"])}/${pick(["pause", "resume", "resume"])}`),
  },
  retry: {
    weight: 5,
    async act(run) {
      const mail = await someMail(run, RETRYABLE);
      const asked = { ...askedFor(run), rerender: run.random() < 0.2 };
      if (!mail || (await run.world.post(`/messages/${mail.id}/retry`, asked)).status !== 200) return;
      countRetry([mail], asked);
    },
  },
  bulkRetry: {
    weight: 1,
    async act(run) {
      const asked = askedFor(run);
      const state = run.pick(RETRYABLE);
      const matching = (await run.world.rows(`select id from deliveries where state = '${state}'`)).map(({ id }) => id);
      await run.world.post("/bulk-actions", { action: run.pick(["retry", "rerender"]), filter: { state }, ...asked });
      countRetry(
        [...run.mail.values()].filter(({ id }) => matching.includes(id)),
        asked,
      );
    },
  },
  runBulk: { weight: 2, act: ({ world }) => world.runBulk() },
  close: {
    weight: 1,
    async act(run) {
      const mail = await someMail(run, ["needs_review", "pending_delivery", "unconfirmed"]);
      if (mail) await run.world.post(`/messages/${mail.id}/close`);
    },
  },
  /** Takes one address out of a mail with copies, at whatever point that has reached. */
  suppress: {
    weight: 2,
    async act(run) {
      const mail = run.pick([...run.mail.values()].filter(({ everyone }) => everyone.length > 1).slice(-6));
      if (!mail) return;
      mail.gaveCause = true;
      await run.world.post("/suppressions", { address: mail.to, reason: "manual" });
    },
  },
  lift: {
    weight: 1,
    async act({ world, pick }) {
      const entry = pick(await world.rows("select id from suppressions where lifted_at is null order by id"));
      if (entry) await world.call("DELETE", `/suppressions/${entry.id}`);
    },
  },
  confirm: {
    weight: 1,
    async act({ world, pick }) {
      const token = pick(
        Object.values(world.fakes).flatMap(({ mailbox }) =>
          mailbox.flatMap(({ text }) => /slv_[\w-]+/.exec(text) ?? []),
        ),
      );
      if (token) await world.post("/verifications/confirm", { token });
    },
  },
  retention: { weight: 2, act: ({ world }) => enforceRetention(world.ctx, world.limits()) },
};
