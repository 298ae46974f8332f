import { setImmediate } from "node:timers/promises";
import { eq } from "drizzle-orm";
import { anyText } from "@/db/database";
import { type Digests, deliveries, messages } from "@/db/schema/messages";
import { SECOND } from "@/lib/base/clock";
import { isProblem, Problem } from "@/lib/base/errors";
import { parseInput } from "@/lib/base/parse";
import { forCaller } from "@/lib/intake/caller";
import { apply } from "@/lib/ledger/apply";
import { appOf, ownHash } from "@/lib/ledger/apps";
import { type Context, transact } from "@/lib/ledger/context";
import { hasCopies } from "@/lib/ledger/copies";
import { presentMessage, presentMessages, readMessages } from "@/lib/ledger/present";
import { suppressedAddresses } from "@/lib/ledger/suppressed";
import type { MessageView } from "@/lib/ledger/views";
import { countRepeats } from "@/lib/ledger/write-messages";
import { within } from "@/lib/policy/apps";
import { pastTheirCaps } from "./caps";
import { differingFields, digestsOf, keyConflict } from "./digests";
import { checkKey, messageInput, relayedInput, withoutNulls } from "./input";
import { type Prepared, prepareMessage, type Relayed } from "./prepare";
import { addresseesOf } from "./recipients";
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
  identity?: { keyHash: string; digests: Digests };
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
    const digests = digestsOf(typeof given === "object" && !Array.isArray(given) ? given : {});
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

/** Answers the requests that stored nothing. A replay is answered even if it would no longer pass today's checks. */
async function answerUnstored(ctx: Context, readings: readonly Reading[]): Promise<Map<Reading, Intake>> {
  if (readings.length === 0) return new Map();
  const rows = await ctx.db
    .select()
    .from(messages)
    .innerJoin(deliveries, eq(deliveries.id, messages.id))
    .where(
      anyText(
        messages.keyHash,
        readings.flatMap(({ identity }) => identity?.keyHash ?? []),
      ),
    );
  const byKey = new Map(rows.map((row) => [row.messages.keyHash, row]));
  const views = new Map((await presentMessages(ctx, rows)).map((view) => [view.id, view]));
  const repeats: { messageId: string; fields: string[] }[] = [];
  const answer = ({ identity, problem }: Reading): Intake => {
    const first = identity && byKey.get(identity.keyHash);
    const message = first && views.get(first.messages.id);
    if (!first || !message)
      return {
        problem:
          problem ?? new Problem("wrong_state", "The message under this key was erased just now. Send it again."),
      };
    const envelope = ctx.vault.open(first.messages.envelope);
    const fields = differingFields(envelope.digests, identity.digests);
    if (fields.length > 0 && problem) return { problem };
    repeats.push({ messageId: first.messages.id, fields });
    return fields.length > 0 ? { problem: keyConflict(fields) } : { message, replayed: true };
  };
  const answers = new Map(readings.map((reading) => [reading, answer(reading)]));
  await countRepeats(ctx, repeats);
  return answers;
}

/** Stores what is new and within its cap. A reading that is past its cap gets the problem. */
function store(ctx: Context, readings: readonly Reading[]): ReturnType<typeof storeMessages> {
  const batch = readings.flatMap(({ prepared }) => prepared ?? []);
  const byPerson = ctx.actor.kind === "user";
  if (!byPerson && batch.every(({ message }) => message.capHash === null)) return storeMessages(ctx, batch);
  return transact(ctx, async (tx) => {
    const refused = await pastTheirCaps(tx, batch);
    for (const reading of readings) if (reading.prepared) reading.problem = refused.get(reading.prepared);
    const stored = await storeMessages(
      tx,
      batch.filter((prepared) => !refused.has(prepared)),
    );
    // An app's mail is its own record. Mail that a person sends from the dashboard is audited like their other changes.
    if (byPerson)
      await apply(tx, { audit: [...stored.keys()].map((subjectId) => ({ action: "message.create", subjectId })) });
    return stored;
  });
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
  if (stored.size > 0) ctx.wake();
  const answers = await answerUnstored(
    ctx,
    readings.filter(({ prepared }) => !prepared || !stored.has(prepared.message.id)),
  );
  const withCopies = await readMessages(
    ctx,
    [...stored.values()].filter(hasCopies).map(({ id }) => id),
  );
  return readings.flatMap((reading): Intake | [] => {
    const { prepared } = reading;
    const delivery = prepared && stored.get(prepared.message.id);
    if (!delivery) return answers.get(reading) ?? [];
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
