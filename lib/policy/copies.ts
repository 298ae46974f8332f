import { type Delivery, nextRound, type Step, toReview } from "./delivery";
import { RECIPIENT_KINDS } from "./vocabulary";

// Each address of a mail has a delivery of its own. Those that go in one request are a group: its lead is queued and
// leased like any message, and the others follow its state until something is said of one of them alone.

/** Everything else that a delivery has, it shares with its group. */
const OWN_FIELDS = ["id", "version", "attemptCount", "kind", "leadId", "copyOf", "addressHash", "domain"];

export const sharedIn = (delivery: Delivery): Partial<Delivery> =>
  Object.fromEntries(Object.entries(delivery).filter(([field]) => !OWN_FIELDS.includes(field)));

/** A round has one envelope. In doubt, a new one could not be deduplicated, so it needs consent to a second copy. */
function withNewEnvelope(delivery: Delivery): Partial<Delivery> {
  const { evidence, roundStartedAt, inDoubt, state, mayRepeat } = delivery;
  if (evidence !== null || roundStartedAt === null) return {};
  const queued = state === "pending_delivery";
  if (!inDoubt || (queued && mayRepeat)) return nextRound(delivery);
  return { keySpent: true, ...(queued && toReview("outcome_unknown")) };
}

/** Only a lead is ever due or leased. */
const following = (lead: Delivery): Partial<Delivery> => ({
  leadId: lead.id,
  dueAt: null,
  state: lead.state === "sending" ? "pending_delivery" : lead.state,
});

const rank = ({ kind }: Delivery): number => RECIPIENT_KINDS.indexOf(kind ?? "to");

/** A follower's row is not written by the claim, so it may not know of the request in flight. */
const leaving = <D extends Delivery>(member: D, lead: Delivery): D => ({
  ...member,
  provider: member.provider ?? lead.provider,
  roundStartedAt: member.roundStartedAt ?? lead.roundStartedAt,
});

/** Gives every change that these steps mean for a group, which comes with its lead first. */
export function regroup<D extends Delivery>(group: readonly D[], steps: readonly Step<D>[], now: number): Step<D>[] {
  const [lead] = group;
  if (!lead) return [];
  const shared: Partial<Delivery> = Object.assign(
    sharedIn(steps.find(({ before, others }) => before.id === lead.id && !others)?.after ?? lead),
    ...steps.map(({ others }) => others),
  );
  // Nobody can be taken out of a request in flight.
  const apart = steps.flatMap(({ after, others }) =>
    others && shared.state !== "sending" ? leaving(after, lead) : [],
  );
  const staying = group
    .filter((member) => !apart.some(({ id }) => id === member.id))
    .map((member): D => ({ ...member, ...shared }));
  const head = staying.find(({ id }) => id === lead.id) ?? staying.toSorted((a, b) => rank(a) - rank(b))[0];
  // With no visible address left, one blind copy would have to be shown to the others.
  const together = head?.evidence === null && (apart.length === 0 || staying.some(({ kind }) => kind !== "bcc"));
  const alone = (member: D): D => ({ ...member, leadId: null, ...(apart.length > 0 && withNewEnvelope(member)) });
  const afters = [
    ...apart.map(alone),
    ...staying.map((member) => ({ ...alone(member), ...(together && member !== head && following(alone(head))) })),
  ];
  return group.map((before) => {
    const after = afters.find(({ id }) => id === before.id) ?? before;
    const moved = after.state !== before.state || after.reason !== before.reason;
    return { before, after: { ...after, version: before.version + 1, changedAt: moved ? now : before.changedAt } };
  });
}
