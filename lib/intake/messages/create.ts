import { setImmediate } from "node:timers/promises";
import { SECOND } from "@/lib/base/clock";
import { isProblem, Problem } from "@/lib/base/errors";
import { parseInput } from "@/lib/base/parse";
import { forCaller } from "@/lib/intake/caller";
import { apply } from "@/lib/ledger/apply";
import { appOf, ownHash } from "@/lib/ledger/apps";
import { type Context, transact } from "@/lib/ledger/context";
import { BODY_FIELDS } from "@/lib/ledger/messages/content";
import { hasCopies } from "@/lib/ledger/messages/copies";
import { presentMessage, readMessages } from "@/lib/ledger/messages/present";
import type { MessageView } from "@/lib/ledger/messages/views";
import { countRepeats } from "@/lib/ledger/messages/write-messages";
import { suppressedAddresses } from "@/lib/ledger/suppressions/suppressed";
import { within } from "@/lib/policy/apps";
import { digestsOf, keyConflict } from "./digests";
import { checkKey, messageInput, relayedInput, withoutNulls } from "./input";
import type { Earlier, Identity } from "./keys";
import { readEarlier } from "./keys";
import { inPlaceOf, type Prepared, prepareMessage, type Relayed } from "./prepare";
import { addresseesOf } from "./recipients";
import type { Stored } from "./store";
import { storeMessages } from "./store";

export interface Submission {
  key: unknown;
  /** As the caller sent it. */
  request: unknown;
  /** For a mail that came whole, by SMTP. It has no part in telling a repeat from another request. */
  relayed?: Relayed;
}

export type Intake = { message: MessageView; replayed: boolean } | { problem: Problem };

interface Reading {
  /** Absent if the key itself is at fault. */
  identity?: Identity;
  prepared?: Prepared;
  problem?: Problem;
}

/** Reading a batch yields this often, so that other requests and the engine in the same process keep their pace. */
const YIELD_AFTER_MS = 10;
/** What one request may spend on rendering and sealing. The items past either are refused, and can be sent again. */
const REQUEST_LIMITS = { ms: 10 * SECOND, bytes: 64_000_000 };

async function read(
  ctx: Context,
  { key, request, relayed }: Submission,
  keyField: string,
  isOverLimit: boolean,
): Promise<Reading> {
  const reading: Reading = {};
  try {
    const idempotencyKey = checkKey(key, keyField);
    const given = withoutNulls(request);
    const digests = digestsOf(
      typeof given === "object" && !Array.isArray(given) ? given : {},
      relayed?.shared?.digests,
    );
    if (relayed?.shared)
      relayed.shared.digests ??= Object.fromEntries(
        Object.entries(digests).filter(([field]) => BODY_FIELDS.some((one) => one === field)),
      );
    reading.identity = { keyHash: ownHash(ctx, "key", idempotencyKey), digests };
    if (isOverLimit)
      throw new Problem(
        "too_large",
        "The items before this one took all that one request may render. Send it in another batch.",
      );
    const input = parseInput(relayed ? relayedInput : messageInput, given);
    const everyone = addresseesOf(input).map(({ folded }) => folded);
    const suppressed =
      everyone.length > 1 ? await suppressedAddresses(ctx, everyone, within(appOf(ctx), input.stream)) : undefined;
    reading.prepared = prepareMessage(ctx, input, { idempotencyKey, digests, suppressed, relayed });
  } catch (error) {
    if (!isProblem(error)) throw error;
    reading.problem = error;
  }
  return reading;
}

async function readAll(ctx: Context, submissions: readonly Submission[], keyField: string): Promise<Reading[]> {
  const readings: Reading[] = [];
  const spent = { ms: 0, bytes: 0 };
  let yieldAt = YIELD_AFTER_MS;
  for (const submission of submissions) {
    if (spent.ms >= yieldAt) {
      await setImmediate();
      yieldAt = spent.ms + YIELD_AFTER_MS;
    }
    const startedAt = performance.now();
    const reading = await read(
      ctx,
      submission,
      keyField,
      spent.ms > REQUEST_LIMITS.ms || spent.bytes > REQUEST_LIMITS.bytes,
    );
    spent.ms += performance.now() - startedAt;
    spent.bytes += reading.prepared?.sealedContent.length ?? 0;
    readings.push(reading);
  }
  return readings;
}

/** Stores what is new. A reading that is past its cap gets the problem. */
async function store(ctx: Context, readings: readonly Reading[]): Promise<Stored["stored"]> {
  // An app's mail is its own record. Mail that a person sends from the dashboard is audited like their other changes.
  const byPerson = ctx.actor.kind === "user";
  if (byPerson && !ctx.inTransaction) return transact(ctx, (tx) => store(tx, readings));
  const { stored, refused } = await storeMessages(
    ctx,
    readings.flatMap(({ prepared }) => prepared ?? []),
  );
  for (const reading of readings) if (reading.prepared) reading.problem = refused.get(reading.prepared);
  if (byPerson)
    await apply(ctx, { audit: [...stored.keys()].map((subjectId) => ({ action: "message.create", subjectId })) });
  return stored;
}

/** Answers a request that stored nothing. A replay is answered even if it would no longer pass today's checks. */
function answerUnstored({ problem }: Reading, earlier: Earlier | undefined): Intake {
  if (earlier?.fields.length === 0) return { message: earlier.message, replayed: true };
  if (earlier && !problem) return { problem: keyConflict(earlier.fields) };
  return {
    problem: problem ?? new Problem("wrong_state", "The message under this key was erased just now. Send it again."),
  };
}

/** Takes in messages and answers for each, in order. A bad one fails alone. */
export async function createMessages(
  caller: Context,
  submissions: readonly Submission[],
  keyField = "idempotencyKey",
): Promise<Intake[]> {
  const ctx = forCaller(caller);
  const readings = await readAll(ctx, submissions, keyField);
  const stored = await store(ctx, readings);
  const unstored = (): Reading[] => readings.filter(({ prepared }) => !prepared || !stored.has(prepared.message.id));
  const readTheirKeys = () =>
    readEarlier(
      ctx,
      unstored().flatMap(({ identity }) => identity ?? []),
    );
  let earlierThan = await readTheirKeys();
  const earlierOf = ({ identity }: Reading): Earlier | undefined => identity && earlierThan(identity);

  const replacing = unstored().filter((reading) => {
    const earlier = earlierOf(reading);
    if (!reading.prepared || earlier?.message.reason !== "cancelled" || earlier.fields.length === 0) return false;
    reading.prepared = inPlaceOf(ctx, reading.prepared, earlier.message.id);
    return true;
  });
  if (replacing.length > 0) {
    for (const entry of await store(ctx, replacing)) stored.set(...entry);
    earlierThan = await readTheirKeys();
  }
  if (stored.size > 0) ctx.wake();

  const repeats = unstored().flatMap((reading) => {
    const earlier = earlierOf(reading);
    return earlier && !(reading.problem && earlier.fields.length > 0)
      ? { messageId: earlier.message.id, fields: earlier.fields }
      : [];
  });
  await countRepeats(ctx, repeats);
  const withCopies = await readMessages(
    ctx,
    [...stored.values()].filter(hasCopies).map(({ id }) => id),
  );
  return readings.map((reading): Intake => {
    const { prepared } = reading;
    const delivery = prepared && stored.get(prepared.message.id);
    if (!delivery) return answerUnstored(reading, earlierOf(reading));
    const message = withCopies.get(delivery.id) ?? presentMessage(ctx, prepared.message, delivery, prepared.envelope);
    return { message, replayed: false };
  });
}

export async function createMessage(
  ctx: Context,
  submission: Submission,
): Promise<{ message: MessageView; replayed: boolean }> {
  const [intake] = await createMessages(ctx, [submission], "Idempotency-Key");
  if (intake && "message" in intake) return intake;
  throw intake?.problem;
}
