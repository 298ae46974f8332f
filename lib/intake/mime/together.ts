import type { Db } from "@/db/database";
import { endOfTurn } from "@/lib/base/turn";
import { createMessages, type Intake, type Submission } from "@/lib/intake/messages/create";
import { type Context, transact } from "@/lib/ledger/context";
import { ClientLeft, type IsPresent } from "./presence";

const MOST_AT_ONCE = 100;

interface Member {
  submission: Submission;
  isPresent: IsPresent;
}

interface Group {
  members: Member[];
  /** Without those whose client has left. */
  intakes: Promise<Map<Member, Intake | undefined>>;
}

/** Where a client has left, the transaction is undone and made again without its mail. */
async function storeForPresent(ctx: Context, members: readonly Member[]): Group["intakes"] {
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

const gathering = new WeakMap<Db, Map<string, Group>>();

/** One caller's single messages that arrive in one turn of the event loop share a transaction, which costs more than they do. */
export async function createWithOthers(ctx: Context, member: Member): Promise<string> {
  const groups = gathering.get(ctx.db) ?? new Map<string, Group>();
  gathering.set(ctx.db, groups);
  const name = `${ctx.actor.id} ${ctx.traceparent}`;
  let group = groups.get(name);
  if (!group || group.members.length >= MOST_AT_ONCE) {
    const members: Member[] = [];
    const intakes = endOfTurn().then(() => {
      groups.delete(name);
      return storeForPresent(ctx, members);
    });
    group = { members, intakes };
    groups.set(name, group);
  }
  group.members.push(member);
  const intake = (await group.intakes).get(member);
  if (!intake) throw new ClientLeft();
  if ("problem" in intake) throw intake.problem;
  return intake.message.id;
}
