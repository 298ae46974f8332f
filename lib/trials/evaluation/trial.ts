import { eq, min, sql } from "drizzle-orm";
import { deliveries } from "@/db/schema/messages";
import { suppressions } from "@/db/schema/suppressions";
import { DAY, type FakeClock, HOUR, iso, MINUTE, SECOND } from "@/lib/base/clock";
import { poll } from "@/lib/engine/reconcile/poll";
import { sweep } from "@/lib/engine/reconcile/sweep";
import { createMessages } from "@/lib/intake/messages/create";
import { getMessageDetail, type MessageDetailView } from "@/lib/intake/messages/get";
import { listMessages } from "@/lib/intake/messages/list";
import type { Fake, FakeRequest } from "@/lib/providers/fake/server";
import type { Runtime } from "@/lib/runtime/runtime";
import type { Stream } from "@/lib/settings/streams";
import { type FixtureRecord, PROMPT_RECORDS, THROTTLED_RECORDS } from "./fixture";

export interface TrialSetup {
  runtime: Runtime;
  fake: Fake;
  clock: FakeClock;
  /** The name of this trial's stream, which keeps its mail apart from other trials' in one ledger. */
  name: string;
  stream: Stream;
}

/** What became of one record: at the provider, by the fake's log, and in the ledger. */
export interface Observed extends FixtureRecord {
  requests: FakeRequest[];
  /** Mails that reached the mailbox. */
  copies: number;
  message: MessageDetailView;
  suppressions: number;
  isListedForReview: boolean;
}

const addressOf = ({ name }: TrialSetup, record: FixtureRecord): string => `${record.name}@${name}.example`;

async function submit(bench: TrialSetup, records: readonly FixtureRecord[]): Promise<[FixtureRecord, string][]> {
  const { runtime, clock, name, stream } = bench;
  const expiresAt = iso(clock.now() + stream.retry.elapsed + DAY);
  const submissions = records.map((record) => ({
    key: `${name}:${record.name}`,
    request: { stream: name, to: addressOf(bench, record), subject: "Shipped", text: "It is on its way.", expiresAt },
  }));
  const answers = await createMessages(runtime.ctx, submissions);
  return records.map((record, index) => {
    const answer = answers[index];
    if (answer && "message" in answer) return [record, answer.message.id];
    throw answer?.problem;
  });
}

/** Sends and moves the clock until nothing waits. The bound is for a faulty engine, which may never be done. */
async function drain({ runtime, clock, name, stream }: TrialSetup): Promise<void> {
  const waiting = sql`${deliveries.stream} = ${name} and ${deliveries.state} = 'pending_delivery'`;
  for (let turn = 0; turn < 4 * stream.retry.attempts + PROMPT_RECORDS.length; turn++) {
    const { attempts } = await runtime.dispatcher.pass({ until: clock.now() });
    const [next] = await runtime.ctx.db
      .select({ dueAt: min(deliveries.dueAt) })
      .from(deliveries)
      .where(waiting);
    if (!next?.dueAt) return;
    // Mail that is due and was not sent waits behind the provider's pause.
    clock.advance(Math.max(next.dueAt - clock.now(), attempts === 0 ? SECOND / 2 : 0));
  }
}

async function observe(bench: TrialSetup, sent: [FixtureRecord, string][]): Promise<Observed[]> {
  const { runtime, fake, name } = bench;
  const { ctx } = runtime;
  const review = await listMessages(ctx, { stream: name, state: ["needs_review"], limit: sent.length });
  const suppressed = await ctx.db
    .select({ id: deliveries.id })
    .from(suppressions)
    .innerJoin(deliveries, eq(deliveries.addressHash, suppressions.addressHash));
  return Promise.all(
    sent.map(async ([record, id]) => {
      const isOwn = ({ to }: { to: string }): boolean => to === addressOf(bench, record);
      return {
        ...record,
        requests: fake.requests.filter(isOwn),
        copies: fake.mailbox.filter(isOwn).length,
        message: await getMessageDetail(ctx, id),
        suppressions: suppressed.filter((row) => row.id === id).length,
        isListedForReview: review.items.some((item) => item.id === id),
      };
    }),
  );
}

/** Takes the fixture through the engine and one provider's fake. */
export async function runTrial(bench: TrialSetup): Promise<Observed[]> {
  const { runtime, fake, clock } = bench;
  const records = new Map([...PROMPT_RECORDS, ...THROTTLED_RECORDS].map((one) => [addressOf(bench, one), one]));
  fake.respond(({ to, at }) => records.get(to)?.answer(fake.requests.filter((one) => one.to === to).length - 1, at));

  const sent = await submit(bench, PROMPT_RECORDS);
  await drain(bench);
  await poll(runtime.ctx, { until: clock.now() + MINUTE });
  for (const record of THROTTLED_RECORDS) {
    // Past any pause, and onto a whole second, because an HTTP date has no finer ones.
    clock.advance(MINUTE - (clock.now() % SECOND));
    sent.push(...(await submit(bench, [record])));
    await drain(bench);
  }
  // Whatever should have stopped gets its chance to start again.
  clock.advance(HOUR);
  await sweep(runtime.ctx, { until: clock.now() + MINUTE });
  await drain(bench);
  return observe(bench, sent);
}
