import { randomUUID } from "node:crypto";
import { SECOND } from "@/lib/base/clock";
import { formatDuration } from "@/lib/base/duration";
import { storableBody } from "@/lib/base/redact";
import type { Outcome } from "@/lib/policy/vocabulary";
import { atOnce, CUT_SECRET, ok, problem, warning } from "@/lib/providers/common/findings";
import { type Finding, isReadError, type Provider, type ProviderEvent, type SentMail } from "@/lib/providers/provider";
import { streamOf } from "@/lib/settings/settings";
import { VERIFICATION_STREAM } from "@/lib/settings/streams";
import type { DoctorContext } from "./doctor";

const ASK_EVERY_MS = 5 * SECOND;
const LOOK = "Look in the inbox and its spam folder, and in the provider's own log.";

const FIXES: Partial<Record<Outcome, string>> = {
  auth: `Check the provider's credentials in the settings. ${CUT_SECRET}`,
  account: "Check the account at the provider, and that it has verified the sender.",
  throttled: "Try again later.",
  unavailable: "Try again later, and check the provider's address in the settings.",
  invalid_recipient: "Check the address.",
  provider_suppressed: "Lift the address's suppression, or use another.",
};

function mailFor(
  { settings }: DoctorContext,
  to: string,
): { from: string; to: string; subject: string; html: string; text: string } {
  const link = new URL("/api/health", settings.environment.url).href;
  const words = "This is a test from sendledger doctor. If tracking is off, this link leads straight to";
  return {
    from: streamOf(settings, VERIFICATION_STREAM).from ?? settings.from,
    to,
    subject: "Sendledger test message",
    html: `<p>${words} <a href="${link}">${link}</a></p>`,
    text: `${words} ${link}`,
  };
}

async function eventsOf(provider: Provider, id: string | null, sent: SentMail): Promise<ProviderEvent[]> {
  if (id && provider.eventsOf) return provider.eventsOf(id, atOnce, sent);
  if (provider.search) return provider.search(sent, atOnce);
  // Never acknowledged: the queue's other events are the reconciler's.
  const page = await provider.readFeed?.({ checkpoint: null, since: sent.since }, atOnce);
  return (
    page?.events.filter(({ tag, providerMessageId }) => tag === sent.tag || (id && providerMessageId === id)) ?? []
  );
}

async function follow(
  { clock }: DoctorContext,
  provider: Provider,
  ask: () => Promise<ProviderEvent[]>,
  waitMs: number,
): Promise<Finding> {
  if (provider.abilities.mailsPerRead === null)
    return warning("delivery", "This provider cannot be asked about it.", LOOK);
  let trouble = "";
  for (const until = clock.now() + waitMs; clock.now() < until; ) {
    await clock.sleep(Math.min(ASK_EVERY_MS, until - clock.now()));
    try {
      const events = await ask();
      const failure = events.find(({ type }) => type === "failed");
      if (failure) {
        const why = storableBody(failure.diagnostic ?? failure.label, provider.secrets);
        return problem(
          "delivery",
          `It was not delivered: ${why}`,
          FIXES[failure.failure ?? "invalid_recipient"] ?? LOOK,
        );
      }
      if (events.some(({ type }) => type === "delivered"))
        return ok("delivery", "It was delivered. Check that its link is unchanged.");
    } catch (error) {
      if (!isReadError(error)) throw error;
      trouble = ` Asking failed: ${error.message}`;
      await clock.sleep(Math.min(error.waitMs ?? 0, until - clock.now()));
    }
  }
  return warning("delivery", `No delivery or bounce was reported within ${formatDuration(waitMs)}.${trouble}`, LOOK);
}

/**
 * Makes one request, never repeated, and follows the mail. It goes past the ledger, so that it works while a server
 * holds the embedded database, and cannot set waiting mail in motion.
 */
export async function* sendTest(
  ctx: DoctorContext,
  provider: Provider,
  to: string,
  waitMs: number,
): AsyncGenerator<Finding> {
  const sent = { tag: `doctor-${randomUUID()}`, to, since: ctx.clock.now() };
  const timeoutMs = streamOf(ctx.settings, VERIFICATION_STREAM).retry.timeout;
  const reply = await provider.send({ mail: mailFor(ctx, to), key: `sl:${sent.tag}`, tag: sent.tag, timeoutMs });
  const { outcome, status, providerMessageId } = reply;
  const said = `${status ?? "no status"}, ${outcome}: ${storableBody(reply.body, provider.secrets).slice(0, 300)}`;
  if (outcome === "accepted") yield ok("send", "The provider accepted the test message.");
  else if (outcome === "unknown") yield warning("send", `It may or may not have been sent (${said}).`, LOOK);
  else
    return yield problem(
      "send",
      `The provider did not take it (${said}).`,
      FIXES[outcome] ?? "Correct what the reply names.",
    );
  yield await follow(ctx, provider, () => eventsOf(provider, providerMessageId, sent), waitMs);
}
