import { SECOND } from "@/lib/base/clock";
import { formatDuration } from "@/lib/base/duration";
import type { RetryPolicy } from "@/lib/policy/retry";
import type { DelayReason } from "@/lib/policy/vocabulary";
import type { Observed } from "./trial";

/** What the rules know beside the records. They work out what is right themselves, and call none of the engine. */
export interface RuleContext {
  policy: RetryPolicy;
  /** Whether this provider's throttling reply can say how long to wait. */
  statesWaits: boolean;
}

interface Rule {
  title: string;
  covers(record: Observed, terms: RuleContext): boolean;
  /** What is wrong with this record, if anything. */
  fault(record: Observed, terms: RuleContext): string | false | undefined;
}

export interface Verdict {
  rule: number;
  result: "pass" | "fail" | "n/a";
  faults: string[];
}

/** After a 429 the provider is paused for a second, and may be paced to one request a second. */
const PACING_MS = 2 * SECOND;
const JITTER = 1.25;

const wasThrottled = ({ kind }: Observed): boolean => kind === "throttled" || kind === "spent";
const wasToldToWait = ({ waitMs }: Observed, { statesWaits }: RuleContext): boolean =>
  statesWaits && waitMs !== undefined;
const stateOf = ({ message: { state, reason } }: Observed): string => (reason ? `${state} (${reason})` : state);

/** Compares the wait after one attempt, as the provider saw it and as the ledger gives it, with what it should be. */
function waitFault(record: Observed, index: number, reason: DelayReason, least: number, most: number): string | false {
  const [request, next] = record.requests.slice(index);
  if (!request || !next) return `was not tried again, and is ${stateOf(record)}`;
  const due = `${formatDuration(least)} of ${reason} was due`;
  const waited = next.at - request.at;
  if (waited < least || waited > most + PACING_MS) return `waited ${waited}ms after attempt ${index + 1}, where ${due}`;
  const { delayMs = null, delayReason = null } = record.message.attempts[index] ?? {};
  const agrees = delayReason === reason && delayMs !== null && delayMs >= least && delayMs <= most;
  return !agrees && `has ${delayMs}ms of ${delayReason} in the ledger after attempt ${index + 1}, where ${due}`;
}

function backoffFault(record: Observed, { policy }: RuleContext): string | undefined {
  const waits = Array.from({ length: Math.max(1, record.requests.length - 1) }, (_, index) =>
    Math.min(policy.cap, policy.base * 2 ** index),
  );
  return (
    waits.map((plain, index) => waitFault(record, index, "backoff", plain, plain * JITTER)).find(Boolean) || undefined
  );
}

function keyFault({ requests, message }: Observed): string | false {
  const identities = new Set(requests.map(({ key, tag }) => `${key} ${tag}`));
  if (identities.size > 1) return `went out under ${identities.size} keys or ids`;
  const { key = null, tag = null } = requests[0] ?? {};
  const isOwn = key === null ? tag?.startsWith(message.id) : key === message.idempotencyKey;
  return !isOwn && "went out under a key or an id that is not its own";
}

function invalidFault(record: Observed): string | false {
  const { suppressions, requests, message } = record;
  if (suppressions !== 1) return `has ${suppressions} suppressions`;
  if (requests.length !== 1) return `took ${requests.length} requests`;
  return message.state !== "undeliverable" && `is ${stateOf(record)}`;
}

function budgetFault(record: Observed, { policy }: RuleContext): string | false {
  const { requests, message, isListedForReview } = record;
  if (requests.length > policy.attempts) return `took ${requests.length} requests, on a budget of ${policy.attempts}`;
  const reason = requests.length === policy.attempts ? "attempts_exhausted" : "deadline_exceeded";
  if (message.reason !== reason) return `is ${stateOf(record)} after ${requests.length} requests`;
  return !isListedForReview && "is not listed for review";
}

function finalReplyFault({ requests, message }: Observed): string | false {
  const [request, attempt] = [requests.at(-1), message.attempts.at(-1)];
  if (!request || !attempt) return "was never sent";
  if (attempt.status !== request.status) return `has status ${attempt.status} in the ledger, and got ${request.status}`;
  // An acceptance may quote an address, which the ledger hides.
  const isKept = attempt.body !== null && (request.accepted || attempt.body.includes(request.reply ?? ""));
  return !isKept && "does not have the body of its last reply in the ledger";
}

function successFault(record: Observed): string | false {
  const { requests, copies, message } = record;
  const after = requests.length - 1 - requests.findIndex(({ accepted }) => accepted);
  if (after > 0) return `took ${after} more requests after it was accepted`;
  if (copies !== 1) return `arrived ${copies} times`;
  return message.state !== "accepted" && message.state !== "delivered" && `is ${stateOf(record)}`;
}

export const RULES: readonly Rule[] = [
  {
    title: "A valid Retry-After controls the next attempt's time.",
    covers: wasToldToWait,
    fault: (record) => waitFault(record, 0, "retry_after", record.waitMs ?? 0, record.waitMs ?? 0),
  },
  {
    title: "A missing or malformed one selects capped exponential backoff.",
    covers: (record, terms) => wasThrottled(record) && !wasToldToWait(record, terms),
    fault: backoffFault,
  },
  { title: "Every retry keeps the same logical key.", covers: ({ requests }) => requests.length > 1, fault: keyFault },
  {
    title: "A 429 never creates a suppression.",
    covers: wasThrottled,
    fault: ({ suppressions }) => suppressions > 0 && "was suppressed",
  },
  {
    title: "A permanent invalid recipient creates one suppression and does not loop.",
    covers: ({ kind }) => kind === "invalid",
    fault: invalidFault,
  },
  {
    title: "A spent budget becomes a terminal record that an operator can see.",
    covers: ({ kind }) => kind === "spent",
    fault: budgetFault,
  },
  { title: "The final status and body remain available.", covers: () => true, fault: finalReplyFault },
  {
    title: "A success ends the sequence.",
    covers: ({ kind, requests }) => kind !== "invalid" && requests.some(({ accepted }) => accepted),
    fault: successFault,
  },
];

export function judge(records: readonly Observed[], terms: RuleContext): Verdict[] {
  return RULES.map(({ covers, fault }, index) => {
    const covered = records.filter((record) => covers(record, terms));
    const faults = covered.flatMap((record) => {
      const found = fault(record, terms);
      return found ? [`${record.name} ${found}`] : [];
    });
    const result = faults.length > 0 ? "fail" : "pass";
    return { rule: index + 1, result: covered.length > 0 ? result : "n/a", faults };
  });
}
