import { readTotals } from "@/lib/ledger/counts/totals";
import { OPEN_STATES } from "@/lib/policy/vocabulary";

// Verdicts come from the fakes' logs and from the ledger's rows. Nothing here asks the engine what it meant to do.

function keep(promise, holds, { to }) {
  if (!holds) throw new Error(`${promise} (${to})`);
}

const requestsTo = (fake, { to }) => fake.requests.filter((request) => request.addresses.includes(to));
const everyRequestTo = (world, mail) => Object.values(world.fakes).flatMap((fake) => requestsTo(fake, mail));

/** An item that an event has settled stays in its batch's repeat, which is no attempt of its own. */
const ridesAlong = ({ batch, replayed }, mails) =>
  batch && replayed && mails.some(({ lastSeen }) => lastSeen?.evidence);

function checkKept({ world }, mail, row) {
  const { records } = world.ctx.settings.retention;
  const ended =
    mail.lastSeen &&
    !OPEN_STATES.includes(mail.lastSeen.state) &&
    mail.lastSeen.changed_ms + records <= world.clock.now();
  keep("an acknowledged message is lost", row ?? ended, mail);
  keep(
    "an open message has lost its content",
    !OPEN_STATES.includes(row?.state) || row.has_content || row.evidence || mail.wasEnded,
    mail,
  );
  mail.wasEnded ||= row && !OPEN_STATES.includes(row.state);
  mail.lastSeen = row ?? mail.lastSeen;
}

function checkOnce({ world }, mail, row) {
  const arrived = Object.values(world.fakes).flatMap(({ mailbox }) =>
    mailbox.filter(({ to }) => to === mail.to),
  ).length;
  // `whenUnsure: resend` allows a verification one more copy for each time that it is put in the queue.
  const resends = mail.stream === "verification" ? 1 + mail.retries + Number(row.recovered) : 0;
  // A round that the provider reported as failed for good is taken not to have arrived.
  mail.failedRounds = new Set([...(mail.failedRounds ?? []), ...(row.status_class === "bounce" ? [row.round] : [])]);
  const allowed = 1 + mail.failedRounds.size;
  keep("a message is sent twice without consent", arrived <= allowed + mail.consents + resends, mail);
  keep("a second copy is not marked", arrived <= allowed || row.possible_duplicate, mail);
}

/** A request is named after one of its addresses, so this is about all the addresses of a message. */
function checkKeys({ world }, mail, attempts) {
  for (const [name, fake] of Object.entries(world.fakes)) {
    const unspent = attempts.filter(({ provider }) => provider === name);
    const bytesOf = new Map();
    for (const { key, tag, batch, ...single } of new Set(mail.everyone.flatMap((one) => requestsTo(fake, one)))) {
      const { bytes } = batch ?? single;
      const isFor = ({ message_id: id, round }) =>
        (key === null ||
          batch ||
          key === (round === 1 && id === mail.id ? mail.idempotencyKey : `sl:${id}:${round}`)) &&
        (tag === null || tag === `${id}_${round}`);
      if (!ridesAlong({ batch, ...single }, mail.everyone)) {
        keep("a request has no stored attempt with its round's key", unspent.some(isFor), mail);
        unspent.splice(unspent.findIndex(isFor), 1);
      }
      keep("one key carried two contents", key === null || (bytesOf.get(key) ?? bytes) === bytes, mail);
      bytesOf.set(key, bytes);
    }
  }
}

function checkBlind({ world }, mail) {
  const others = Object.values(world.fakes).flatMap(({ mailbox }) => mailbox.filter(({ to }) => to !== mail.to));
  keep("a blind copy shows to another", !JSON.stringify(others).includes(mail.to), mail);
}

function checkTiming({ world, unheard }, mail, row) {
  for (const [name, fake] of Object.entries(world.fakes)) {
    const requests = requestsTo(fake, mail);
    requests.forEach((request, index) => {
      const next = requests[index + 1];
      const carriesWait = name === "main" && request.step.retryAfter && !request.replayed && !unheard.has(request);
      if (!next || !carriesWait || unheard.has(next)) return;
      const askedUntil = request.at + request.step.retryAfter * 1000;
      keep(
        "an attempt came earlier than asked",
        next.at >= askedUntil || askedUntil >= Date.parse(mail.expiresAt),
        mail,
      );
    });
  }
  const budgets = 1 + mail.retries + Number(row.recovered);
  const spent = row.attempts.filter(
    ({ probing, outcome, scope }) => !probing && outcome !== "deferred" && scope !== "sender",
  ).length;
  keep(
    "a message went past its budget",
    spent <= budgets * world.ctx.settings.streams[mail.stream].retry.attempts,
    mail,
  );
  keep(
    "an attempt began after expiry",
    row.attempts.every(({ started_at }) => Date.parse(started_at) < Date.parse(mail.expiresAt)),
    mail,
  );
}

function checkPromptness({ world, calm }, mail) {
  if (!calm || !mail.isBystander) return;
  const sentAt = Math.min(...everyRequestTo(world, mail).map(({ at }) => at));
  keep("mail that no fault is about has waited", sentAt === Date.parse(mail.createdAt), mail);
}

/** With no crash or freeze, the ledger hears every reply, however its writes fail. */
function checkHeard({ world, unheard }, mail, row) {
  // One item's fault can take the reply of its whole batch.
  const lost = Object.values(world.fakes).flatMap(({ requests }) =>
    requests.flatMap(({ batch, step }) => (batch && ["lose_reply", "error"].includes(step.kind) ? batch : [])),
  );
  const isHeard = (request) => !unheard.has(request) && !lost.includes(request.batch) && !ridesAlong(request, [mail]);
  const acceptedPlainly = everyRequestTo(world, mail).filter(
    (request) => request.step.kind === "accept" && request.accepted && isHeard(request),
  );
  const recorded = row.attempts.filter(({ outcome }) => outcome === "accepted");
  keep("an acceptance was dropped", recorded.length >= acceptedPlainly.length, mail);
}

/** Each total is the number of such rows that the ledger has ever held, whatever has crashed or been removed since. */
async function checkTotals({ world, everHeld }, rows) {
  for (const { id, accepted_at, attempts } of rows) {
    everHeld.messages.add(id);
    if (accepted_at !== null) everHeld.accepted.add(id);
    for (const { number, outcome } of JSON.parse(attempts)) if (outcome) everHeld.attempts.add(`${id} ${number}`);
  }
  const totals = await readTotals(world.ctx);
  for (const [kind, { size }] of Object.entries(everHeld)) {
    const total = totals.reduce((sum, one) => sum + (one.kind === kind ? one.amount : 0), 0);
    keep("a total is not that of the rows", total === size, { to: `${total} ${kind} for ${size}` });
  }
}

export async function checkPromises(run) {
  const { world } = run;
  const rows = await world.rows(`
    select *, (extract(epoch from changed_at) * 1000)::float8 as changed_ms,
      exists (select from contents where id = coalesce(copy_of, deliveries.id)) as has_content,
      coalesce((select json_agg(attempts) from attempts where message_id = deliveries.id), '[]')::text as attempts
    from deliveries`);
  const suppressed = (await world.rows("select address_hash from suppressions")).map((row) => row.address_hash);
  for (const mail of run.mail.values()) {
    const found = rows.find(({ id }) => id === mail.id);
    const row = found && { ...found, attempts: JSON.parse(found.attempts) };
    checkKept(run, mail, row);
    keep(
      "an address is suppressed without cause",
      mail.gaveCause || !suppressed.includes(world.ctx.vault.hash("address", mail.to)),
      mail,
    );
    if (!row) continue;
    checkOnce(run, mail, row);
    if (mail.kind === "bcc") checkBlind(run, mail);
    if (mail.kind === "to") {
      const together = rows.filter(({ id, copy_of }) => (copy_of ?? id) === mail.id);
      checkKeys(
        run,
        mail,
        together.flatMap(({ attempts }) => JSON.parse(attempts)),
      );
    }
    checkTiming(run, mail, row);
    checkPromptness(run, mail);
    checkHeard(run, mail, row);
    const claimsSent = row.state === "accepted" || row.state === "delivered";
    keep(
      "the ledger claims a send that no provider took",
      !claimsSent || everyRequestTo(world, mail).some(({ accepted }) => accepted),
      mail,
    );
  }
  await checkTotals(run, rows);
}

/** Once providers are well and time has passed, every message is done, or in front of a person with its reason. */
export function checkEnding({ mail: all }) {
  for (const mail of all.values()) {
    const { state, reason } = mail.lastSeen;
    keep("mail has not come back with its route", reason !== "unroutable", mail);
    keep(`a message is left ${state}`, state === "accepted" || state === "delivered" || reason !== null, mail);
  }
}
