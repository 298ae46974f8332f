import { gatherer } from "@/lib/base/gather";
import { endOfTurn } from "@/lib/base/turn";
import { createMessages, type Intake, type Submission } from "@/lib/intake/messages/create";
import { type Context, transact } from "@/lib/ledger/context";
import { ClientLeft, type IsPresent } from "./presence";

const MOST_AT_ONCE = 100;

interface Member {
  submission: Submission;
  isPresent: IsPresent;
}

/** Without those whose client has left. */
type Intakes = Map<Member, Intake | undefined>;

/** Where a client has left, the transaction is undone and made again without its mail. */
async function storeForPresent(ctx: Context, members: readonly Member[]): Promise<Intakes> {
  let present = members;
  try {
    return await transact(ctx, async (tx) => {
      const submissions = members.map(({ submission }) => submission);
      const intakes = await createMessages(tx, submissions, "Idempotency-Key");
      const answers = await Promise.all(members.map(({ isPresent }) => isPresent()));
      present = members.filter((_, index) => answers[index]);
      if (present.length < members.length) throw new ClientLeft();
      return new Map(members.map((member, index) => [member, intakes[index]]));
    });
  } catch (error) {
    if (!(error instanceof ClientLeft)) throw error;
    return storeForPresent(ctx, present);
  }
}

const gather = gatherer<Member, Intakes>(MOST_AT_ONCE);

/** One caller's single messages that arrive in one turn of the event loop share a transaction, which costs more than they do. */
export async function createWithOthers(ctx: Context, member: Member): Promise<string> {
  const intakes = await gather(ctx.db, `${ctx.actor.id} ${ctx.traceparent}`, member, (close) =>
    endOfTurn().then(() => storeForPresent(ctx, close())),
  );
  const intake = intakes.get(member);
  if (!intake) throw new ClientLeft();
  if ("problem" in intake) throw intake.problem;
  return intake.message.id;
}
