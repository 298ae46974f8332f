import type { Column } from "drizzle-orm";
import { and, arrayContains, eq, gte, inArray, isNull, lt, not, or, type SQL, sql } from "drizzle-orm";
import { z } from "zod";
import { anyText } from "@/db/database";
import { deliveries, messages } from "@/db/schema/messages";
import { parseAddress } from "@/lib/base/address";
import { firstIdAt } from "@/lib/base/ids";
import { addressInput, edgeInput, textInput } from "@/lib/base/parse";
import type { HashKind } from "@/lib/base/vault";
import { ownHashes, visibleIn } from "@/lib/ledger/apps";
import type { Context } from "@/lib/ledger/context";
import { ofMessages } from "@/lib/ledger/messages/copies";
import { senderOf } from "@/lib/ledger/providers/sender-holds";
import { MESSAGE_REASONS, MESSAGE_STATES, STATUS_CLASSES } from "@/lib/policy/vocabulary";
import { flag, section } from "@/lib/settings/fields";
import { FATES, HAS_FATE, WAS_SENT } from "./fates";
import { isHeldUpBy, isLate, SENDER_IS_HELD } from "./held-up";

export const FAILURE_CLASS = sql<string>`coalesce(status_class, 'other')`;

/** Mail that lapsed from review is still the failure that it was. */
export const IS_TERMINAL_FAILURE = sql`(state in ('undeliverable', 'needs_review') or state = 'closed' and reason = 'lapsed')`;

/** One value, or several with commas between them. */
export const someOf = <const Values extends readonly [string, ...string[]]>(values: Values) =>
  z
    .string()
    .transform((text) => text.split(","))
    .pipe(z.array(z.enum(values)))
    .describe(`One or more of ${values.join(", ")}, with commas between.`);

const text = textInput(200).min(1);

/** As it is stored, however it was typed: `@Gmail.com` is `gmail.com`. */
const domainInput = text.transform((typed) => parseAddress(`x@${typed.trim().replace(/^@/, "")}`)?.domain ?? typed);

export const filterFields = section({
  state: someOf(MESSAGE_STATES),
  reason: someOf(MESSAGE_REASONS),
  statusClass: someOf([...STATUS_CLASSES, "other"]).describe(
    "Messages that ended in review or as undeliverable, by how the last failure came. `other` had none, as with expired or suppressed mail.",
  ),
  app: text,
  stream: text,
  template: text,
  provider: text,
  accountId: text,
  reference: text,
  idempotencyKey: text,
  to: addressInput,
  sender: addressInput.describe("The address that it is from."),
  senderDomain: domainInput,
  senderHeld: flag.describe("A provider refuses to send from its sender now."),
  heldUpBy: text.describe("A provider: mail that waits for it, that it has put in review, or whose reply it lost."),
  domain: domainInput.describe("The recipient's domain."),
  tag: textInput(520).regex(/:/, "must be name:value").describe("`name:value`."),
  since: edgeInput.describe("Created at or after this time, or the start of this day in UTC."),
  until: edgeInput.describe("Created before this time, or the start of this day in UTC."),
  changedSince: edgeInput.describe("Entered its state at or after this time, or the start of this day in UTC."),
  possibleDuplicate: flag,
  inDoubt: flag.describe("A provider may have taken it without our hearing so."),
  canary: flag,
  due: flag.describe("Waiting mail that should have gone by now, as against mail with a later `sendAt`."),
  fate: someOf(FATES).describe(`As GET /domains counts them: ${FATES.join(", ")}.`),
  sent: flag.describe("A provider accepted it, whatever came after."),
  without: someOf(["template", "provider"]).describe("Mail with no `template`, no `provider`, or neither."),
}).partial().shape;

export const messageFilter = section({ ...filterFields, ids: z.array(z.guid()).min(1).max(10_000).optional() });
export type MessageFilter = z.output<typeof messageFilter>;

export const given = <T>(value: T | undefined, condition: (value: T) => SQL | undefined): SQL | undefined =>
  value === undefined ? undefined : condition(value);

/** The part of a filter that stored counts can answer too, under the name `deliveries`. */
export function countedCondition(ctx: Context, filter: MessageFilter): SQL | undefined {
  return and(
    given(filter.state, (states) => inArray(deliveries.state, states)),
    // Only these states have a reason. Saying so lets the index on the state serve.
    given(filter.reason, (reasons) =>
      and(inArray(deliveries.reason, reasons), inArray(deliveries.state, ["needs_review", "undeliverable", "closed"])),
    ),
    given(filter.statusClass, (classes) => and(inArray(FAILURE_CLASS, classes), IS_TERMINAL_FAILURE)),
    visibleIn(ctx, deliveries.app),
    given(filter.app, (app) => eq(deliveries.app, app)),
    given(filter.stream, (stream) => eq(deliveries.stream, stream)),
    given(filter.template, (template) => eq(deliveries.template, template)),
    given(filter.provider, (provider) => eq(deliveries.provider, provider)),
    given(filter.without, (fields) => and(...fields.map((field) => isNull(deliveries[field])))),
    given(filter.domain, (domain) => eq(deliveries.domain, domain)),
    given(filter.possibleDuplicate, (value) => eq(deliveries.possibleDuplicate, value)),
    given(filter.canary, (value) => eq(deliveries.canary, value)),
  );
}

/** The filter as a condition on `deliveries` alone, so that counting needs no join. */
export function filterCondition(ctx: Context, filter: MessageFilter): SQL | undefined {
  const { vault, clock } = ctx;
  const withRow = (condition: SQL | undefined): SQL => sql`(select id from messages where ${condition})`;
  // What the app said of a message is true of its every address.
  const ofMessage = (condition: SQL | undefined): SQL =>
    sql`${deliveries.id} in (${withRow(condition)} union all select id from deliveries copy where copy_of in ${withRow(condition)})`;
  const hashed = (columns: Column[], kind: HashKind, value: string | undefined): SQL | undefined =>
    given(value, (known) => ofMessage(or(...columns.map((column) => anyText(column, ownHashes(ctx, kind, known))))));
  return and(
    given(filter.ids, ofMessages),
    countedCondition(ctx, filter),
    given(filter.due, (due) => (due ? isLate(clock.now()) : not(isLate(clock.now())))),
    given(filter.heldUpBy, (provider) => isHeldUpBy(ctx.settings, provider, clock.now())),
    given(filter.senderHeld, (held) => (held ? SENDER_IS_HELD : not(SENDER_IS_HELD))),
    given(filter.inDoubt, (value) => eq(deliveries.inDoubt, value)),
    given(filter.senderDomain, (domain) => eq(deliveries.senderDomain, domain)),
    given(filter.fate, (fates) => or(...fates.map((fate) => HAS_FATE[fate]))),
    given(filter.sent, (sent) => (sent ? WAS_SENT : not(WAS_SENT))),
    given(filter.since, (time) => gte(deliveries.id, firstIdAt(time))),
    given(filter.until, (time) => lt(deliveries.id, firstIdAt(time))),
    given(filter.changedSince, (time) => gte(deliveries.changedAt, time)),
    given(filter.tag, (tag) => ofMessage(arrayContains(messages.tagHashes, [vault.hash("tag", tag)]))),
    hashed([messages.accountHash], "account", filter.accountId),
    hashed([messages.referenceHash], "reference", filter.reference),
    hashed([messages.keyHash, messages.formerKeyHash], "key", filter.idempotencyKey),
    given(
      filter.to,
      ({ folded }) => sql`${deliveries.id} in ${withRow(eq(messages.addressHash, vault.hash("address", folded)))}`,
    ),
    given(filter.sender, ({ address }) => eq(deliveries.senderHash, senderOf(ctx, { from: address }).hash)),
  );
}
