import { setImmediate } from "node:timers/promises";
import { eq } from "drizzle-orm";
import { anyText } from "@/db/database";
import { type Digests, deliveries, messages } from "@/db/schema/messages";
import { isProblem, Problem } from "@/lib/base/errors";
import { parseInput } from "@/lib/base/parse";
import { apply } from "@/lib/ledger/apply";
import { type Context, transact } from "@/lib/ledger/context";
import { presentMessage } from "@/lib/ledger/present";
import type { MessageView } from "@/lib/ledger/views";
import { countRepeats } from "@/lib/ledger/write-messages";
import { differingFields, digestsOf, keyConflict } from "./digests";
import { checkKey, messageInput, withoutNulls } from "./input";
import { type Prepared, prepareMessage } from "./prepare";
import { storeMessages } from "./store";

export interface Submission {
  key: unknown;
  /** As the caller sent it. */
  request: unknown;
}

export type Intake = { message: MessageView; replayed: boolean } | { problem: Problem };

interface Reading {
  /** Absent if the key itself is at fault. */
  identity?: { keyHash: string; digests: Digests };
  prepared?: Prepared;
  problem?: Problem;
}

/** Rendering a large batch yields this often, so that the engine in the same process keeps its pace. */
const YIELD_EVERY = 100;

function read(ctx: Context, { key, request }: Submission, keyField: string): Reading {
  const reading: Reading = {};
  try {
    const idempotencyKey = checkKey(key, keyField);
    const given = withoutNulls(request);
    const digests = digestsOf(typeof given === "object" && !Array.isArray(given) ? given : {});
    reading.identity = { keyHash: ctx.vault.hash("key", idempotencyKey), digests };
    reading.prepared = prepareMessage(ctx, parseInput(messageInput, given), { idempotencyKey, digests });
  } catch (error) {
    if (!isProblem(error)) throw error;
    reading.problem = error;
  }
  return reading;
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
  const repeats: { messageId: string; fields: string[] }[] = [];
  const answer = ({ identity, problem }: Reading): Intake => {
    const first = identity && byKey.get(identity.keyHash);
    if (!first)
      return {
        problem:
          problem ?? new Problem("wrong_state", "The message under this key was erased just now. Send it again."),
      };
    const envelope = ctx.vault.open(first.messages.envelope);
    const fields = differingFields(envelope.digests, identity.digests);
    if (fields.length > 0 && problem) return { problem };
    repeats.push({ messageId: first.messages.id, fields });
    return fields.length > 0
      ? { problem: keyConflict(fields) }
      : { message: presentMessage(ctx, first.messages, first.deliveries, envelope), replayed: true };
  };
  const answers = new Map(readings.map((reading) => [reading, answer(reading)]));
  await countRepeats(ctx, repeats);
  return answers;
}

/** An app's mail is its own record. Mail that a person sends from the dashboard is audited like their other changes. */
function storeAudited(ctx: Context, batch: readonly Prepared[]): ReturnType<typeof storeMessages> {
  if (ctx.actor.kind !== "user") return storeMessages(ctx, batch);
  return transact(ctx, async (tx) => {
    const stored = await storeMessages(tx, batch);
    await apply(tx, { audit: [...stored.keys()].map((subjectId) => ({ action: "message.create", subjectId })) });
    return stored;
  });
}

/** Takes in messages and answers for each, in order. A bad one fails alone. */
export async function createMessages(
  ctx: Context,
  submissions: readonly Submission[],
  keyField = "idempotencyKey",
): Promise<Intake[]> {
  const readings: Reading[] = [];
  for (const submission of submissions) {
    if (readings.push(read(ctx, submission, keyField)) % YIELD_EVERY === 0) await setImmediate();
  }
  const stored = await storeAudited(
    ctx,
    readings.flatMap(({ prepared }) => prepared ?? []),
  );
  if (stored.size > 0) ctx.wake();
  const answers = await answerUnstored(
    ctx,
    readings.filter(({ prepared }) => !prepared || !stored.has(prepared.message.id)),
  );
  return readings.flatMap((reading): Intake | [] => {
    const { prepared } = reading;
    const delivery = prepared && stored.get(prepared.message.id);
    if (!delivery) return answers.get(reading) ?? [];
    return { message: presentMessage(ctx, prepared.message, delivery, prepared.envelope), replayed: false };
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
