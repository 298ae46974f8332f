import { iso, MINUTE, SECOND } from "@/lib/base/clock";
import { afterRestore } from "@/lib/operations/maintenance/after-restore";
import { runLifts } from "@/lib/operations/suppressions/run-lifts";
import { asApp } from "../support/apps";
import { seededRandom } from "../support/random";
import { openWorld } from "../support/world";

// Few people and few collapse keys, so that features meet. Verdicts come from the fakes' logs and from what the API said.

const STEPS = 60;
const CUSTOMERS = ["ann", "bob"].map((name) => `${name}@example.com`);
const COPIED = ["log@crm.example", "desk@crm.example", ...CUSTOMERS];
const REPLIES = [
  ...Array(4).fill({ kind: "accept" }),
  { kind: "lose_reply", sent: true, eventDelayMs: 2 * MINUTE },
  { kind: "lose_reply", sent: true, then: "nothing" },
  { kind: "lose_reply", sent: false },
  { kind: "lose_reply", sent: false },
  { kind: "invalid_request" },
  { kind: "unavailable" },
  { kind: "unavailable" },
  { kind: "invalid_request" },
];

function keep(promise, holds, about = "") {
  if (!holds) throw new Error(`${promise} (${about})`);
}

const readRows = async ({ world }) =>
  new Map((await world.rows("select id, version, state, reason from deliveries")).map((row) => [row.id, row]));

/** The ids of the deliveries that `work` changed or removed. */
async function changedBy(run, work, fields = ["version"]) {
  const before = await readRows(run);
  await work();
  const after = await readRows(run);
  return [...before]
    .filter(([id, row]) => fields.some((field) => after.get(id)?.[field] !== row[field]))
    .map(([id]) => id);
}

const living = (run) => run.addresses.filter(({ erased }) => !erased);

async function send(run) {
  const { world, pick, random } = run;
  const [app, to, number] = [
    pick(["default", "default", "shop"]),
    pick([...CUSTOMERS, CUSTOMERS[0]]),
    run.mails.length,
  ];
  const copies = [...new Set([pick(COPIED), pick(COPIED)])].filter((one) => one !== to).slice(0, pick([0, 0, 1, 2]));
  const sendAt = world.clock.now() + pick([0, 0, 0, 0, 0, 1, 20]) * MINUTE;
  const mail = {
    app,
    to,
    number,
    sendAt,
    expiresAt: sendAt + pick([2, 600, 600, 600, 600]) * MINUTE,
    subject: `Mail ${number}.`,
  };
  if (random() < 0.7) Object.assign(mail, { group: `${app} ${to}`, sequence: number + pick([0, 0, 0, -3, 4]) });
  const fields = {
    subject: mail.subject,
    accountId: `account of ${to}`,
    cc: copies.slice(0, 1),
    bcc: copies.slice(1),
    sendAt: iso(sendAt),
    expiresAt: iso(mail.expiresAt),
    collapseKey: mail.group && "parcel",
    sequence: mail.sequence,
  };
  const message =
    app === "shop" ? (await run.shop.send(to, fields, `key-${number}`)).body : await world.send(to, fields);
  run.mails.push(mail);
  for (const { id, toMasked, addressMasked = toMasked } of [message, ...message.copies]) {
    const address = [to, ...copies].find((one) => `${one[0]}***${one.slice(one.indexOf("@"))}` === addressMasked);
    run.addresses.push({ id, address, mail, consents: 0 });
  }
}

function note(run, ids, { acceptDuplicateRisk, sendNow }) {
  for (const one of run.addresses.filter(({ id }) => ids.includes(id))) {
    if (acceptDuplicateRisk) one.consents++;
    one.sendNow ||= sendNow;
  }
}

const retryChoices = ({ random }) => ({ acceptDuplicateRisk: random() < 0.4, sendNow: random() < 0.15 });

async function actOnOne(run, verb, choices = {}) {
  const rows = await readRows(run);
  const open = living(run).filter(({ id }) => !["accepted", "delivered"].includes(rows.get(id).state));
  const one = run.pick(run.pick([open, open, living(run)]));
  if (!one) return;
  const withoutCopies = run.random() < 0.3;
  const isMessage = (await run.world.message(one.id)).copyOf === null;
  const everyone = living(run)
    .filter(({ mail }) => mail === one.mail)
    .map(({ id }) => id);
  const unsent = everyone.filter((id) => !["accepted", "delivered"].includes(rows.get(id).state));
  const named =
    withoutCopies || !isMessage
      ? [one.id]
      : [...unsent, ...(unsent.some((id) => rows.get(id).state !== "closed") ? [] : [one.id])];
  const changed = await changedBy(run, () =>
    run.world.post(`/messages/${one.id}/${verb}`, { withoutCopies, ...choices }),
  );
  keep(
    "an action changed an address that it did not name",
    changed.every((id) => named.includes(id)),
    verb,
  );
  note(run, changed, choices);
}

async function actInBulk(run) {
  const { world, pick } = run;
  const action = pick(["retry", "retry", "close", "reopen"]);
  const choices = action === "retry" ? retryChoices(run) : {};
  const [filter, matches] = pick([
    [{ domain: "crm.example" }, ({ address }) => address.endsWith("crm.example")],
    [{ to: CUSTOMERS[0] }, ({ address }) => address === CUSTOMERS[0]],
    [{ app: "shop" }, ({ mail }) => mail.app === "shop"],
    [{ state: "needs_review,undeliverable,unconfirmed" }, () => true],
  ]);
  const order = { action, filter, ...choices };
  const { selection } = (await world.post("/bulk-actions", { ...order, dryRun: true })).body;
  const [{ ids }] = await world.rows(`select to_json(ids)::text as ids from selections where id = '${selection}'`);
  if (run.random() < 0.3) await pick([send, dispatch])(run);
  const changed = await changedBy(run, () => world.post("/bulk-actions", { ...order, selection }).then(world.runBulk));
  const named = living(run)
    .filter((one) => ids.includes(one.id) && matches(one))
    .map(({ id }) => id);
  keep(
    "an action changed an address that its preview did not name",
    changed.every((id) => named.includes(id)),
    action,
  );
  note(run, changed, choices);
}

async function erase(run) {
  const { world, pick } = run;
  const address = pick(COPIED);
  const whom = CUSTOMERS.includes(address) && run.random() < 0.4 ? { accountId: `account of ${address}` } : { address };
  const { stops } = (await world.post("/erasures", { ...whom, dryRun: true })).body;
  const changed = await changedBy(run, () => world.post("/erasures", whom), ["state", "reason"]);
  const left = await readRows(run);
  for (const one of living(run).filter(({ id }) => !left.has(id))) {
    keep("an erasure removed someone else's record", one.address === address, one.address);
    Object.assign(one, { erased: true });
  }
  keep("an erasure changed more of others' mail than it counted", changed.filter((id) => left.has(id)).length <= stops);
}

const RESTORED = ["deliveries", "attempts", "receipts", "events", "searches"];

/** The engine goes on after a backup, and then the ledger is put back to it. */
async function restore(run) {
  const { world } = run;
  await send(run);
  for (const table of RESTORED) await world.rows(`create table kept_${table} as select * from ${table}`);
  await world.post(`/providers/${run.pick(Object.keys(world.fakes))}/pause`);
  for (let turn = 0; turn < 2; turn++) {
    await dispatch(run);
    world.clock.advance(run.pick([3, 70]) * SECOND);
  }
  for (const table of RESTORED)
    await world.rows(`truncate ${table}; insert into ${table} select * from kept_${table}; drop table kept_${table}`);
  await afterRestore(world.ctx);
  for (const name of Object.keys(world.fakes)) await world.post(`/providers/${name}/resume`);
}

const arrivalsAt = (run, { address, mail }) =>
  run.arrivals.filter(({ to, subject }) => to === address && subject === mail.subject);

async function dispatch(run) {
  const rows = await readRows(run);
  await run.world.dispatch();
  for (const { at, addresses, subject } of run.requests.splice(0)) {
    for (const address of addresses) {
      const one = run.addresses.find((known) => known.address === address && known.mail.subject === subject);
      const about = `${subject} to ${address}`;
      keep("mail left for an erased address", !one.erased, about);
      keep("mail left that was closed", rows.get(one.id).state !== "closed", about);
      keep("mail left for a suppressed address", !run.suppressed.has(address), about);
      keep("mail left early", at >= one.mail.sendAt || one.sendNow, about);
      keep("mail left after its expiry", at < one.mail.expiresAt, about);
    }
  }
}

async function checkArrivals(run) {
  const rows = await readRows(run);
  for (const one of living(run)) {
    const [arrivals, about] = [arrivalsAt(run, one), `${one.mail.subject} to ${one.address}`];
    keep("an address was mailed twice without consent for it", arrivals.length <= 1 + one.consents, about);
    keep("mail that went is called cancelled", arrivals.length === 0 || rows.get(one.id).reason !== "cancelled", about);
    const last = run.arrivals.indexOf(arrivals.at(-1));
    const isNewer = ({ group, sequence, number }) =>
      group && group === one.mail.group && (sequence - one.mail.sequence || number - one.mail.number) > 0;
    const newer = living(run).filter(({ mail, address }) => address === one.address && isNewer(mail));
    const overtaken = newer
      .flatMap((other) => arrivalsAt(run, other))
      .some((arrival) => run.arrivals.indexOf(arrival) < last);
    keep("a status arrived after a newer one", !overtaken, about);
  }
}

const ACTIONS = {
  send: [4, send],
  sendAtOnce: [8, (run) => send(run).then(() => dispatch(run))],
  dispatch: [7, dispatch],
  wait: [7, ({ world, pick }) => world.clock.advance(pick([3, 3, 10, 70, 70, 700]) * SECOND)],
  reconcile: [2, ({ world }) => world.reconcile()],
  retry: [4, (run) => actOnOne(run, "retry", retryChoices(run))],
  close: [3, (run) => actOnOne(run, "close")],
  reopen: [2, (run) => actOnOne(run, "reopen")],
  bulk: [3, actInBulk],
  suppress: [
    1,
    async (run) => {
      const address = run.pick(COPIED);
      run.suppressed.set(address, (await run.world.post("/suppressions", { address })).body.id);
    },
  ],
  lift: [
    3,
    async ({ world, pick, suppressed }) => {
      const address = pick([...suppressed.keys()]);
      if (!address) return;
      await world.call("DELETE", `/suppressions/${suppressed.get(address)}?retry=true`);
      await runLifts(world.ctx, world.limits());
      suppressed.delete(address);
    },
  ],
  erase: [1, erase],
  restore: [1, restore],
};

/** Lives through one seed's history, and throws at the first broken promise. */
export async function cross(seed: number) {
  const random = seededRandom(seed);
  const pick = (options) => options[Math.floor(random() * options.length)];
  const shipment = {
    providers: pick([["main"], ["main", "relay"], ["relay", "main"]]),
    retry: { attempts: pick([1, 3]) },
    evidenceWindow: "45s",
    recovery: pick(["manual", "automatic"]),
  };
  const world = await openWorld({
    randomFor: (clock) => () => seededRandom(seed + clock.now())(),
    fakes: { main: { type: "resend" }, relay: { type: "postmark" } },
    // At this rate, any two mails that are due together make a batch.
    settings: {
      apps: { shop: {} },
      streams: { shipment },
      providers: { main: seed % 2 === 0 ? { ratePerSecond: 1 } : {} },
    },
  });
  const run = { world, random, pick, mails: [], addresses: [], requests: [], arrivals: [], suppressed: new Map() };
  const tries = new Map();
  for (const fake of Object.values(world.fakes)) {
    fake.respond((request) => {
      const [subject, number] = /Mail (\d+)\./.exec(request.bytes);
      run.requests.push({ ...request, subject });
      // By the mail alone, so that the order in which requests arrive changes nothing.
      const about = `${number} ${request.to}`;
      if (!tries.has(about)) tries.set(about, seededRandom(seed * 1000 + Number(number)));
      return REPLIES[Math.floor(tries.get(about)() * REPLIES.length)];
    });
    fake.onAccept(({ addresses, bytes, replayed }) => {
      if (!replayed) run.arrivals.push(...addresses.map((to) => ({ to, subject: /Mail \d+\./.exec(bytes)[0] })));
    });
  }
  const weighted = Object.entries(ACTIONS).flatMap(([name, [weight]]) => Array(weight).fill(name));
  const history = [];
  try {
    run.shop = await asApp(world, "shop");
    for (let step = 0; step < STEPS; step++) {
      history.push(pick(weighted));
      await ACTIONS[history.at(-1)][1](run);
      await checkArrivals(run);
    }
  } catch (error) {
    throw new Error(`Seed ${seed}, after ${history.slice(-8).join(", ")}: ${error.message}`, { cause: error });
  } finally {
    await world.close();
  }
}
