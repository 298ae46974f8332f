import type { DeliveryRow } from "@/db/schema/messages";
import type { VerificationRow } from "@/db/schema/verifications";
import type { Step } from "@/lib/policy/delivery";
import { transitionVerification } from "@/lib/policy/verification";
import type { Context } from "./context";
import { Tally } from "./counts/totals";
import { lockVerifications } from "./deliveries/lock";
import { type Move, writeDeliveries, writeVerifications } from "./deliveries/write-states";
import { removeContents } from "./removal/remove";
import { type Lift, type NewSuppression, writeLifts, writeSuppressions } from "./suppressions/write-suppressions";
import { type AuditEntry, writeAudit } from "./write-audit";
import { type VerificationNotice, writeWebhooks } from "./write-webhooks";

export interface Changes {
  /** At most one for each delivery, from `lockDeliveries`. */
  steps?: readonly Step<DeliveryRow>[];
  verifications?: readonly Move<VerificationRow>[];
  suppress?: readonly NewSuppression[];
  lift?: readonly Lift[];
  /** An import, or its undo, tells the app nothing about its entries. */
  quiet?: boolean;
  audit?: readonly AuditEntry[];
  /** Webhooks that no change of status implies. */
  notices?: readonly VerificationNotice[];
  /** Takes what these steps add to the totals, for a caller that will write it along with something else. */
  tally?: Tally;
}

const differs = <Row>({ before, after }: Move<Row>): boolean => before !== after;

/** A verification's status follows its newest message. */
async function followMessages(tx: Context, moved: readonly DeliveryRow[]): Promise<Move<VerificationRow>[]> {
  const owners = moved.flatMap(({ verificationId }) => verificationId ?? []);
  if (owners.length === 0) return [];
  const byId = new Map(moved.map((delivery) => [delivery.id, delivery]));
  return (await lockVerifications(tx, owners)).map((before) => {
    const delivery = byId.get(before.messageId);
    if (!delivery) return { before, after: before };
    const after = transitionVerification(before, { kind: "delivery", delivery }, tx.clock.now());
    // Someone who acts on the version that they saw must learn that a colleague has dealt with its mail.
    const { kind } = tx.actor;
    const byHand = kind === "user" || (kind !== "system" && delivery.state === "pending_delivery");
    return { before, after: byHand ? { ...after, version: before.version + 1 } : after };
  });
}

async function moveVerifications(tx: Context, moves: readonly Move<VerificationRow>[]): Promise<VerificationNotice[]> {
  const real = moves.filter(differs);
  await writeVerifications(tx, real);
  return real
    .filter(({ before, after }) => before.status !== after.status || before.reason !== after.reason)
    .map(({ after }) => ({ type: `verification.${after.status}`, verification: after }));
}

/**
 * The one writer of states, suppressions, audit rows and outgoing webhooks, in the caller's transaction. Gives the ids
 * of the suppressions that are new, or that gained a cause.
 */
export async function apply(tx: Context, changes: Changes): Promise<string[]> {
  if (!tx.inTransaction) throw new Error("apply needs a transaction.");
  const told = await moveVerifications(tx, changes.verifications ?? []);

  const steps = (changes.steps ?? []).filter(differs);
  await writeDeliveries(tx, steps);
  const { tally = new Tally() } = changes;
  for (const step of steps) tally.addStep(step);
  if (!changes.tally) await tally.write(tx);
  const moved = steps
    .filter(({ before, after }) => before.state !== after.state || before.reason !== after.reason)
    .map(({ after }) => after)
    // Nothing follows from a claim, which must not wait for a verification's lock.
    .filter(({ state }) => state !== "sending");
  await removeContents(
    tx,
    moved
      .filter(({ secret, evidence, state }) => secret && (evidence !== null || state === "closed"))
      .map(({ id }) => id),
  );
  const followed = await moveVerifications(tx, await followMessages(tx, moved));

  const added = await writeSuppressions(tx, changes.suppress ?? []);
  const lifted = await writeLifts(tx, changes.lift ?? []);
  await writeAudit(tx, changes.audit ?? []);
  await writeWebhooks(
    tx,
    moved,
    [...told, ...followed, ...(changes.notices ?? [])],
    changes.quiet ? [] : [...added, ...lifted],
  );
  return added.map(({ id }) => id);
}
