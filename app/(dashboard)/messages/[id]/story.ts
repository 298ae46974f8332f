import { formatMoment, formatSpan } from "@/components/format";
import { wordsFor } from "@/components/messages/attempt-words";
import type { Tone } from "@/components/ui/badge";
import type { Entry } from "@/components/ui/history";
import { OUTCOMES, REASONS, STATES, tellAction } from "@/components/words";
import type { AttemptView, EventView } from "@/lib/ledger/messages/views";
import type { Timeline } from "@/lib/operations/support/timeline";
import { refusalIn } from "@/lib/policy/refusal";
import type { EventType, RouteReason } from "@/lib/policy/vocabulary";

const BLOCKS: Record<NonNullable<Timeline["blockedBy"]>, string> = {
  app_paused: "Its app is paused, and it goes when that is resumed.",
  stream_paused: "Its stream is paused, and it goes when that is resumed.",
  template_paused: "Its template is paused, and it goes when that is resumed.",
  provider_paused: "Its provider is paused, and it goes when that is resumed.",
  provider_held: "Its provider is failing, and it goes when a probe gets through.",
  sender_held: "Its provider refuses this sender. Verify the sender or its domain there, and it goes by itself.",
};

/** How the message stands now, and what comes next. */
export function tellStanding({ message, budget, blockedBy }: Timeline): { sentence: string; next?: string } {
  const { state, reason, provider, nextAttemptAt, attempts } = message;
  if (reason === "refused") {
    const { because, remedy } = refusalIn(message.round, message);
    return { sentence: `It was turned away, because ${because}.`, next: remedy };
  }
  if (state === "closed" && reason && message.inDoubt)
    return {
      sentence: REASONS[reason].meaning,
      next: `${provider} may have sent it before that. If it reports so, that shows here.`,
    };
  if (reason) return { sentence: REASONS[reason].meaning, next: REASONS[reason].remedy };
  if (state === "delivered")
    return { sentence: "Delivered.", next: "The recipient's mail server took it. It may still have gone to spam." };
  if (state === "accepted")
    return {
      sentence: `The provider (${provider}) accepted it.`,
      next:
        attempts.at(-1)?.outcome === "unknown" && (message.copyOf || message.copies.length > 0)
          ? "Its reply was lost, but word about one address of this mail shows that it took them all."
          : "No delivery has been reported so far.",
    };
  if (state === "sending") return { sentence: `Being sent to ${provider} now.` };
  if (state === "unconfirmed") {
    return {
      sentence: `${provider} may have sent it: the reply was lost.`,
      next: "Repeating it is unsafe, so Sendledger is looking for evidence.",
    };
  }
  const last = attempts.at(-1);
  const cause =
    last?.outcome && last.outcome !== "accepted"
      ? ` The provider (${last.provider}) ${wordsFor(last.outcome, last.scope).told}.`
      : "";
  const due =
    nextAttemptAt && `Next try at ${formatMoment(nextAttemptAt)} (attempt ${budget.spent + 1} of ${budget.attempts}).`;
  return {
    sentence: `${message.inDoubt ? "Not confirmed" : "Not sent"} yet.${cause}`,
    next: blockedBy ? BLOCKS[blockedBy] : (due ?? undefined),
  };
}

const ROUTES: Record<RouteReason, string | null> = {
  first_choice: null,
  canary: "Sent as part of the canary.",
  failover: "Failed over to this provider.",
  in_doubt: "Repeated under the same key, as an earlier request may have got through.",
  chosen: "A person chose this provider.",
  overflow: "It had waited too long behind another provider's rate, so this one took it.",
  probe: "A probe, which spends no budget.",
};

function waitAfter({ delayMs, delayReason }: AttemptView): string | null {
  if (delayMs === null) return null;
  return `Then a wait of ${formatSpan(delayMs)}, ${delayReason === "retry_after" ? "as the provider asked" : "by our backoff"}.`;
}

function attemptEntry(attempt: AttemptView): Entry {
  const { number, round, provider, outcome, status, body, providerRequestId, startedAt, finishedAt } = attempt;
  const title = `Attempt ${number}${round > 1 ? ", after it was sent again" : ""}: the provider (${provider}) ${outcome ? wordsFor(outcome, attempt.scope).told : "has not answered yet"}`;
  const took = finishedAt && formatSpan(Date.parse(finishedAt) - Date.parse(startedAt));
  const reply = [providerRequestId && `Request id: ${providerRequestId}`, body || "(no body)"]
    .filter(Boolean)
    .join("\n");
  return {
    at: startedAt,
    tone: outcome ? OUTCOMES[outcome].tone : "accent",
    title,
    detail: [
      ROUTES[attempt.routeReason],
      attempt.batchSize > 1 && `In a batch of ${attempt.batchSize}.`,
      waitAfter(attempt),
    ]
      .filter(Boolean)
      .join(" "),
    raw: outcome
      ? { label: `${status === null ? "No reply" : `Reply ${status}`}, after ${took}`, text: reply }
      : undefined,
  };
}

const EVENTS: Record<EventType, { told: string; tone: Tone }> = {
  accepted: { told: "reported it as sent", tone: "plain" },
  delivered: { told: "reported it as delivered", tone: "good" },
  deferred: { told: "reported a delay at the recipient's server", tone: "warn" },
  failed: { told: "reported that it bounced", tone: "bad" },
  complained: { told: "reported a spam complaint", tone: "bad" },
  unsubscribed: { told: "reported an unsubscribe", tone: "warn" },
  other: { told: "reported an event", tone: "plain" },
};

function eventEntry({ type, label, provider, failure, diagnostic, occurredAt, receivedAt }: EventView): Entry {
  return {
    at: occurredAt ?? receivedAt,
    tone: EVENTS[type].tone,
    title: `The provider (${provider}) ${EVENTS[type].told}`,
    detail: failure && REASONS[failure].meaning,
    raw: { label: `Event “${label}”`, text: [`Received at ${receivedAt}`, diagnostic].filter(Boolean).join("\n") },
  };
}

/** Intake, attempts, events and people's actions, the oldest first. */
export function tellStory({ message, actions, droppedHeaders }: Timeline): Entry[] {
  const { state, reason, stream, createdAt, changedAt } = message;
  // A provider's clock is not ours, so an event is never shown before the attempt that caused it.
  const afterItsAttempt = (event: EventView): Entry => {
    const entry = eventEntry(event);
    const sentAt =
      message.attempts.find(
        ({ round, outcome }) => round === event.round && (outcome === "accepted" || outcome === "unknown"),
      )?.startedAt ?? createdAt;
    return entry.at < sentAt ? { ...entry, at: sentAt } : entry;
  };
  const entries: Entry[] = [
    {
      at: createdAt,
      tone: "plain",
      title: `The app asked for it, on the ${stream} stream`,
      detail:
        droppedHeaders.length > 0
          ? `These headers only label or track, and were left out: ${droppedHeaders.join(", ")}.`
          : null,
    },
    ...actions
      .toReversed()
      .filter((action) => action.createdAt >= createdAt)
      .map(
        (action): Entry => ({ at: action.createdAt, tone: "accent", title: tellAction(action), detail: action.note }),
      ),
    ...message.attempts.map(attemptEntry),
    ...message.events.map(afterItsAttempt),
    ...(reason
      ? [
          {
            at: changedAt,
            tone: STATES[state].tone,
            title: `${STATES[state].label}: ${REASONS[reason].label.toLowerCase()}`,
          },
        ]
      : []),
  ];
  return entries.sort((a, b) => a.at.localeCompare(b.at));
}
