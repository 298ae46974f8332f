import { UNTRIED } from "@/lib/intake/messages/prepare";
import { retryOf, trustedWindowMs } from "@/lib/ledger/deliveries/rules";
import type { Delivery, Rules } from "@/lib/policy/delivery";
import { failoverOrder, USUAL_ROUTE } from "@/lib/policy/routing";
import { transition } from "@/lib/policy/transition";
import type { MessageReason, Outcome } from "@/lib/policy/vocabulary";
import { abilitiesOf } from "@/lib/providers/registry";
import { type Settings, streamOf } from "@/lib/settings/settings";
import type { Decision, RecordedMessage, RecordedReply, Recording } from "./recording";

export interface Proposal extends Decision {
  reason: MessageReason | null;
  /** The provider that the message would move to. */
  provider: string | null;
}

export interface Difference {
  messageId: string;
  stream: string;
  attempt: number;
  provider: string;
  outcome: Outcome;
  status: number | null;
  recorded: Decision;
  proposed: Proposal;
  /** The proposed policy would make a request to which no reply was recorded. */
  runsOut: boolean;
  /** The proposed policy would stop here, and in the recording this attempt went on to be accepted. */
  acceptedAtAttempt: number | null;
}

export interface Shadow {
  messages: number;
  decisions: number;
  differences: Difference[];
}

type Failed = RecordedReply & { outcome: Exclude<Outcome, "accepted"> };
type RulesFor = (message: RecordedMessage, provider: string) => Omit<Rules, "now" | "random">;
interface Replayed {
  proposed: Proposal;
  after: Delivery;
}

const hasFailed = (reply: RecordedReply): reply is Failed => reply.outcome !== "accepted";
const goesOn = ({ action }: Decision): boolean => action !== "review" && action !== "stop";

/** A provider that the proposed settings do not name keeps its recorded abilities, and has none to fail over to. */
function proposedRules(settings: Settings, recording: Recording): RulesFor {
  const keyWindowMs = (provider: string): number => {
    const written = settings.providers[provider];
    if (written) return trustedWindowMs(abilitiesOf(written));
    return recording.providers.find(({ name }) => name === provider)?.keyWindowMs ?? 0;
  };
  return ({ stream: name, canary }, provider) => {
    const stream = streamOf(settings, name);
    const order = failoverOrder(stream, canary);
    const providers = order.includes(provider) ? order : [provider];
    return {
      retry: retryOf(stream, canary),
      whenUnsure: stream.whenUnsure,
      providers,
      keyWindowMs,
      evidenceWindowMs: () => 0,
      credentialOf: () => null,
    };
  };
}

function untried({ id, stream, canary }: RecordedMessage): Delivery {
  return {
    ...UNTRIED,
    copyOf: null,
    sendAt: null,
    collapseHash: null,
    id,
    stream,
    canary,
    ...USUAL_ROUTE,
    verificationId: null,
    senderHash: null,
    senderDomain: null,
    secret: false,
    kind: null,
    expiresAt: Infinity,
    changedAt: 0,
    dueAt: 0,
  };
}

/** The engine's own transition, on a recorded reply. A doubt is taken to end without evidence. */
function replayReply(before: Delivery, reply: Failed, known: ReturnType<RulesFor>, random: number): Replayed {
  const startedAt = Date.parse(reply.startedAt);
  const rules = { ...known, random, now: startedAt + reply.durationMs };
  const request = { provider: reply.provider, leaseUntil: rules.now, itemId: null, batchId: null, requestSize: 1 };
  const tried = { ...before, attemptCount: reply.attempt - 1 };
  const claimed = transition(tried, { kind: "claim", ...request }, { ...rules, now: startedAt }).after;
  const step = transition(claimed, { ...reply, kind: "failure", number: reply.attempt, startedAt }, rules);
  const { after } = transition(step.after, { kind: "no_evidence" }, rules);
  const moves = after.routeProvider !== before.routeProvider && after.route !== "only";
  const requeued = step.delay ? "retry" : after.mayRepeat ? "send_again" : "fail_over";
  const stopped = after.state === "needs_review" ? "review" : "stop";
  const proposed: Proposal = {
    action: after.state === "pending_delivery" ? requeued : stopped,
    delayMs: step.delay?.delayMs ?? null,
    delayReason: step.delay?.delayReason ?? null,
    reason: after.reason,
    provider: (moves && after.state === "pending_delivery" && after.routeProvider) || null,
  };
  return { proposed, after };
}

/** Jitter is no difference, so the replay looks for a random number under which the policy does what was recorded. */
function replayLike(recorded: Decision, replay: (random: number) => Replayed): Replayed & { agrees: boolean } {
  const [least, most] = [replay(0), replay(1)];
  const plain = least.proposed.delayMs ?? 0;
  const jitter = plain > 0 ? ((recorded.delayMs ?? 0) + 0.5 - plain) / (plain / 4) : 0;
  const same = [replay(Math.min(1, Math.max(0, jitter))), most].find(
    ({ proposed: { action, delayMs, delayReason } }) =>
      action === recorded.action && delayMs === recorded.delayMs && delayReason === recorded.delayReason,
  );
  return { ...(same ?? least), agrees: same !== undefined };
}

/** One budget's replies: a person's retry, or a recovery from review, starts another. */
function budgetsOf({ replies }: RecordedMessage): RecordedReply[][] {
  const budgets: RecordedReply[][] = [];
  for (const [index, reply] of replies.entries()) {
    const earlier = replies[index - 1]?.decision;
    if (index === 0 || reply.byPerson || (earlier && !goesOn(earlier))) budgets.push([]);
    budgets.at(-1)?.push(reply);
  }
  return budgets;
}

/** Gives a difference, or null, for each decision, until the proposed policy leaves the path that was recorded. */
function* replayBudget(
  message: RecordedMessage,
  replies: RecordedReply[],
  rulesFor: RulesFor,
): Generator<Difference | null> {
  let delivery = untried(message);
  for (const [index, reply] of replies.entries()) {
    if (!hasFailed(reply)) return;
    const { attempt, provider, outcome, status, decision: recorded } = reply;
    const replay = (random: number): Replayed => replayReply(delivery, reply, rulesFor(message, provider), random);
    if (!recorded) {
      delivery = replay(0).after;
      continue;
    }
    const { proposed, after, agrees } = replayLike(recorded, replay);
    const next = replies[index + 1];
    const movesAlone = proposed.provider !== null && next !== undefined && next.provider !== proposed.provider;
    const runsOut = goesOn(proposed) && (next === undefined || movesAlone);
    const accepted = goesOn(proposed) ? undefined : replies.find((later) => !hasFailed(later));
    const place = { messageId: message.id, stream: message.stream, attempt, provider, outcome, status };
    yield agrees && !movesAlone
      ? null
      : { ...place, recorded, proposed, runsOut, acceptedAtAttempt: accepted?.attempt ?? null };
    if (runsOut || !goesOn(proposed)) return;
    delivery = after;
  }
}

/** Replays recorded replies under proposed settings. It opens no ledger and no connection. */
export function shadow(recording: Recording, settings: Settings): Shadow {
  const rulesFor = proposedRules(settings, recording);
  const decisions = recording.messages.flatMap((message) =>
    budgetsOf(message).flatMap((replies) => [...replayBudget(message, replies, rulesFor)]),
  );
  return {
    messages: recording.messages.length,
    decisions: decisions.length,
    differences: decisions.filter((difference) => difference !== null),
  };
}
