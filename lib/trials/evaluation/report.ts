import { formatDuration } from "@/lib/base/duration";
import { describeAbilities } from "@/lib/providers/describe";
import type { Stream } from "@/lib/settings/streams";
import type { Leg } from "./evaluate";
import { RULES } from "./rules";
import type { Difference, Proposal, Shadow } from "./shadow";

const OFFERS = ["Deduplicates", "Events", "Event lag", "Search"];
const FAULTS_SHOWN = 3;

function table(rows: readonly (readonly (string | number)[])[]): string {
  // A recording is someone's file, and its text must not steer the terminal.
  const cells = rows.map((row) => row.map((cell) => String(cell).replace(/\p{Cc}/gu, "?")));
  const widths = cells.reduce<number[]>((most, row) => row.map((cell, at) => Math.max(most[at] ?? 0, cell.length)), []);
  return cells
    .map((row) =>
      row
        .map((cell, at) => cell.padEnd(widths[at] ?? 0))
        .join("  ")
        .trimEnd(),
    )
    .join("\n");
}

const paragraphs = (...texts: (string | false)[]): string => texts.filter(Boolean).join("\n\n");

export const hasFailed = (legs: readonly Leg[]): boolean =>
  legs.some(({ rules }) => rules.some(({ result }) => result === "fail"));

function faultLines({ provider, rules }: Leg): string[] {
  return rules.flatMap(({ rule, faults }) => {
    const more = faults.length > FAULTS_SHOWN ? [`and ${faults.length - FAULTS_SHOWN} more`] : [];
    const lines = [...faults.slice(0, FAULTS_SHOWN), ...more].map((fault) => `  ${fault}`);
    return faults.length > 0 ? [`${provider} fails rule ${rule}:`, ...lines] : [];
  });
}

export function reportLegs(legs: readonly Leg[], name: string, { retry, suppression }: Stream): string {
  const [base, cap, elapsed] = [retry.base, retry.cap, retry.elapsed].map(formatDuration);
  return paragraphs(
    `The policy of stream "${name}": ${retry.attempts} attempts within ${elapsed}, backoff from ${base} up to ${cap}.\n` +
      "Fakes answered, not the live services. No mail was sent, and your ledger was not opened.",
    table([
      ["Provider", "Messages", "Requests", ...RULES.map((_, index) => index + 1)],
      ...legs.map(({ provider, messages, requests, rules }) => [
        provider,
        messages,
        requests,
        ...rules.map(({ result }) => (result === "fail" ? "FAIL" : result)),
      ]),
    ]),
    RULES.map(({ title }, index) => `${index + 1}. ${title}`).join("\n"),
    suppression === "observe" && "This stream only observes, so rule 5 counts suppressions that block nothing.",
    table([
      ["Provider", ...OFFERS],
      ...legs.map(({ provider, abilities }) => {
        const words = describeAbilities(abilities);
        return [provider, ...OFFERS.map((heading) => words[heading] ?? "")];
      }),
    ]),
    legs.flatMap(faultLines).join("\n"),
    hasFailed(legs) ? "The evaluation failed." : "The evaluation passed.",
  );
}

function inWords({ action, delayMs, delayReason, reason, provider }: Partial<Proposal>): string {
  const move = provider ? ` at ${provider}` : "";
  if (action === "retry") return `retry${move} in ${(delayMs ?? 0) / 1000}s (${delayReason})`;
  if (action === "send_again") return "send again, unsure";
  return action === "fail_over"
    ? `fail over${provider ? ` to ${provider}` : ""}`
    : `${action}${reason ? ` (${reason})` : ""}`;
}

function sequelOf({ runsOut, acceptedAtAttempt }: Difference): string {
  if (runsOut) return "the recording runs out";
  return acceptedAtAttempt === null ? "" : `was accepted at attempt ${acceptedAtAttempt}`;
}

export function reportShadow({ messages, decisions, differences }: Shadow, complete: boolean): string {
  const runOut = differences.filter(({ runsOut }) => runsOut).length;
  const lost = differences.filter(({ acceptedAtAttempt }) => acceptedAtAttempt !== null).length;
  return paragraphs(
    `Nothing was sent. Messages replayed: ${messages}. Decisions: ${decisions}. Would differ: ${differences.length}.`,
    !complete && "The recording was cut at its limit, and leaves older messages out.",
    differences.length > 0 &&
      table([
        ["Message", "Stream", "Attempt", "Reply", "Recorded", "Proposed", "Then"],
        ...differences.map((one) => [
          one.messageId,
          one.stream,
          one.attempt,
          `${one.provider} ${one.status ?? "no reply"} ${one.outcome}`,
          inWords(one.recorded),
          inWords(one.proposed),
          sequelOf(one),
        ]),
      ]),
    lost > 0 && `Messages that were accepted in the end, and would have stopped before that: ${lost}.`,
    runOut > 0 &&
      `Places where the recording runs out: ${runOut}. The proposed policy would make a request that was never made, so its reply is not known.`,
    differences.length > 0 &&
      "Proposed backoff is shown without jitter. After a changed wait, the next reply is taken to be the same.",
  );
}
