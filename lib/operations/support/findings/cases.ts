import { z } from "zod";
import type { SuppressionRow } from "@/db/schema/suppressions";
import { iso } from "@/lib/base/clock";
import type { Context } from "@/lib/ledger/context";
import { readMethod } from "@/lib/ledger/write-audit";
import { partsOf } from "@/lib/policy/apps";
import type { MailFacts } from "./facts";
import { findingView, type Moment, type Reading } from "./finding";
import { readMail } from "./read-mail";
import { readSignIn } from "./read-sign-in";
import { type Blockage, liftOf, readStopped, readSuppression } from "./read-suppression";
import { readVerification } from "./read-verification";
import { repairsOf } from "./repairs";
import { hasArrived } from "./telling";

export const personCaseView = findingView
  .extend({
    kind: z.enum(["verification", "sign_in", "suppression", "message"]),
    open: z.boolean().describe("It is among the `problems`."),
    app: z.string().nullable().describe("Null for a suppression that is not about one app's mail."),
    accountId: z.string().nullable(),
    movedTo: z
      .object({ personId: z.string(), addressMasked: z.string(), verificationId: z.uuid() })
      .nullable()
      .describe("The address that a verification's account has changed to."),
    forOnCall: z
      .string()
      .nullable()
      .describe("A note to pass on, where sending would fail again until on-call has mended the cause."),
  })
  .meta({ id: "PersonCase" });
export type PersonCase = z.output<typeof personCaseView>;

export function kindOf({ verification, delivery }: MailFacts): PersonCase["kind"] {
  if (verification) return "verification";
  return delivery.secret && !hasArrived(delivery) ? "sign_in" : "message";
}

const said = ({ tone, headline, advice, reply, settled }: Reading) => ({
  tone,
  headline,
  advice,
  reply,
  open: !settled,
});

function read(ctx: Context, facts: MailFacts, blockage: Blockage | undefined): Reading {
  const now = ctx.clock.now();
  const mail = blockage ? readStopped(blockage, facts, now) : readMail(ctx, facts);
  if (facts.verification) return readVerification(facts.verification, facts, mail, now);
  return kindOf(facts) === "sign_in" ? readSignIn(facts, mail, now) : mail;
}

/** The case of a message, or of the verification whose newest it is. `blockage` is the standing entry that stopped it. */
export function mailCase(ctx: Context, facts: MailFacts, blockage?: Blockage): PersonCase {
  const { delivery, verification, lastRepair, obstacle, accountId, movedTo } = facts;
  const reading = read(ctx, facts, blockage);
  const timeline = `${ctx.settings.environment.url}/messages/${delivery.id}`;
  const lift = blockage && reading.repairs.includes("lift") ? [liftOf(ctx, blockage)] : [];
  return {
    ...said(reading),
    id: delivery.id,
    kind: kindOf(facts),
    app: delivery.app,
    accountId,
    movedTo,
    forOnCall: reading.needsOnCall ? `${reading.headline} Can you mend the cause, and tell us? ${timeline}` : null,
    messageIds: [delivery.id, ...facts.olderIds],
    verificationId: verification?.id ?? null,
    nextAttemptAt: delivery.state === "pending_delivery" && !obstacle ? iso(delivery.dueAt) : null,
    lastRepair: lastRepair
      ? {
          action: lastRepair.action,
          method: readMethod(lastRepair),
          actorName: lastRepair.actorName,
          createdAt: iso(lastRepair.createdAt),
        }
      : null,
    repairs: [...lift, ...repairsOf(ctx, facts, reading)],
  };
}

const shared = (values: readonly (string | null)[]): string | null =>
  new Set(values).size === 1 ? (values[0] ?? null) : null;

const appOf = ({ stream }: SuppressionRow): string | null => (stream ? partsOf(stream).app : null);

/** The case of a standing entry, with those of the stopped messages that have no case of their own. */
export function suppressionCase(
  ctx: Context,
  blockage: Blockage,
  told: readonly MailFacts[],
  moment: Moment,
): PersonCase {
  const { entry } = blockage;
  return {
    ...said(readSuppression(blockage, told, moment, ctx.clock.now())),
    id: entry.id,
    kind: "suppression",
    app: shared(told.map(({ delivery }) => delivery.app)) ?? appOf(entry),
    accountId: shared(told.map(({ accountId }) => accountId)),
    movedTo: null,
    forOnCall: null,
    messageIds: told.map(({ delivery }) => delivery.id),
    verificationId: null,
    nextAttemptAt: null,
    lastRepair: null,
    repairs: [liftOf(ctx, blockage)],
  };
}
