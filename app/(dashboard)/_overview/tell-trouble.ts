import { withParams } from "@/components/data/api";
import { formatMoment, plural } from "@/components/format";
import type { Tone } from "@/components/ui/badge";
import { OUTCOMES, REASONS } from "@/components/words";
import type { Outcome, ReviewReason } from "@/lib/policy/vocabulary";
import type { Trouble, TroubleKind } from "@/lib/reports/troubles";

export interface Told {
  tone: Tone;
  /** What is wrong, for how many people, since when, and the likely cause. */
  sentence: string;
  advice: string;
  action: { label: string; href: string };
}

const PROVIDERS = { label: "Open providers", href: "/providers" };

const people = ({ people: count }: Trouble): string => plural(count, "person", "people");
const since = (trouble: Trouble): string => `since ${formatMoment(trouble.since, "short")}`;
const answering = ({ detail }: Trouble): string => (detail ? `answering ${detail}` : "not answering");

function waiting(trouble: Trouble, cause: string): string {
  if (trouble.people > 0) return `Mail for ${people(trouble)} has been waiting ${since(trouble)}, because ${cause}.`;
  if (trouble.failover) return `Mail has been going through ${trouble.failover} ${since(trouble)}, because ${cause}.`;
  return `Nobody is waiting yet, but ${cause}, ${since(trouble)}.`;
}

const blocking = ({ people: count }: Trouble): Tone => (count > 0 ? "bad" : "warn");

const paused =
  (what: string) =>
  (trouble: Trouble): Told => ({
    tone: "warn",
    sentence: waiting(trouble, `${trouble.detail} paused the ${what} ${trouble.subject}`),
    advice: "Resume it when the reason for the pause is gone.",
    action: PROVIDERS,
  });

const TELLERS: Record<TroubleKind, (trouble: Trouble) => Told> = {
  engine_stalled: (trouble) => ({
    tone: "bad",
    sentence: waiting(trouble, "no engine is running"),
    advice: "Start a worker, or check the job that calls the cron routes. Nothing is lost meanwhile.",
    action: { label: "See what waits", href: "/messages?state=pending_delivery" },
  }),
  credentials: (trouble) => ({
    tone: blocking(trouble),
    sentence: waiting(trouble, `${trouble.subject} refuses our key or account (${answering(trouble)})`),
    advice:
      "Put a working key in the settings and restart, or settle the account. Queued mail then goes by itself; retry any that is in review.",
    action: PROVIDERS,
  }),
  outage: (trouble) => ({
    tone: blocking(trouble),
    sentence: waiting(trouble, `${trouble.subject} is down (${answering(trouble)})`),
    advice: "Check the provider's status page. Sendledger keeps probing, and sends the waiting mail when it recovers.",
    action: PROVIDERS,
  }),
  provider_paused: paused("provider"),
  stream_paused: paused("stream"),
  template_paused: paused("template"),
  throttled: (trouble) => ({
    tone: "warn",
    sentence: waiting(trouble, `${trouble.subject} asked us to slow down`),
    advice: "Sendledger has lowered its rate, and sign-ups go first. If it lasts, ask the provider for a higher limit.",
    action: PROVIDERS,
  }),
  links_late: (trouble) => ({
    tone: "bad",
    sentence: `${people(trouble)} cannot finish signing up: no link has gone out ${since(trouble)}, ${
      trouble.subject ? `as the provider ${OUTCOMES[trouble.subject as Outcome].told}` : "and it has not been tried yet"
    }.`,
    advice: "Mend the cause, then retry any of their mail that is in review.",
    action: { label: "See who waits", href: "/verifications" },
  }),
  bounces: (trouble) => ({
    tone: "warn",
    sentence: `Mail to ${people(trouble)} has bounced ${since(trouble)} and they are now suppressed, most of them at ${trouble.subject}.`,
    advice: "Read a few of the bounces. If that domain's server is at fault, lift them together and retry.",
    action: {
      label: "Open suppressions",
      href: withParams("/suppressions", { domain: trouble.subject, since: trouble.since }),
    },
  }),
  lost_replies: (trouble) => ({
    tone: "warn",
    sentence: `Mail for ${people(trouble)} has been in doubt ${since(trouble)}, because the provider's replies were lost.`,
    advice: "Do not resend it. Sendledger repeats only what is safe, looks for evidence, and asks you about the rest.",
    action: { label: "See the messages", href: "/messages?state=pending_delivery,unconfirmed" },
  }),
  review: (trouble) => {
    const { label, meaning, remedy } = REASONS[trouble.subject as ReviewReason];
    return {
      tone: "warn",
      sentence: `Mail for ${people(trouble)} has needed a decision ${since(trouble)}, most often as “${label.toLowerCase()}”.`,
      advice: `${meaning} ${remedy}`,
      action: { label: "Open review", href: "/review" },
    };
  },
  reconciler_behind: (trouble) => ({
    tone: "warn",
    sentence: `Deliveries and bounces at ${trouble.subject} have not been read in full ${since(trouble)}.`,
    advice: `Sending is not affected, but “accepted” may be out of date. ${trouble.detail ?? "Raise reconciler.requestsPerSecond, or use webhooks."}`,
    action: PROVIDERS,
  }),
};

export const tellTrouble = (trouble: Trouble): Told => TELLERS[trouble.kind](trouble);
