import { withParams } from "@/components/data/api";
import { formatMoment, inLocalTime, plural } from "@/components/format";
import type { Tone } from "@/components/ui/badge";
import { OUTCOMES, REASONS } from "@/components/words";
import type { Pausable } from "@/lib/operations/review/pause";
import type { Outcome, ReviewReason } from "@/lib/policy/vocabulary";
import { OPEN_STATES } from "@/lib/policy/vocabulary";
import type { Trouble, TroubleKind } from "@/lib/reports/troubles";

export interface Told {
  tone: Tone;
  /** What is wrong, for how many people, since when, and the likely cause. */
  sentence: string;
  advice: string;
  action: { label: string; href: string };
  /** The remedy is to resume this. */
  resume?: Pausable;
}

const PROVIDERS = { label: "Open providers", href: "/providers" };

const CATCH_UP = "Have the provider send its webhooks, or raise reconciler.requestsPerSecond if its limit leaves room.";

const people = ({ people: count }: Trouble): string => plural(count, "person", "people");
const since = (trouble: Trouble): string => `since ${formatMoment(trouble.since, "short")}`;
const answering = ({ detail }: Trouble): string => (detail ? `answering ${detail}` : "not answering");

function waiting(trouble: Trouble, cause: string): string {
  if (trouble.people > 0) return `Mail for ${people(trouble)} has been waiting ${since(trouble)}, because ${cause}.`;
  if (trouble.failover) return `Mail has been going through ${trouble.failover} ${since(trouble)}, because ${cause}.`;
  return `Nobody is waiting yet, but ${cause}, ${since(trouble)}.`;
}

const stranded = ({ inReview }: Trouble): string =>
  inReview > 0 ? ` ${plural(inReview, "message is", "messages are")} in review, to be retried from Providers.` : "";

const blocking = ({ people: count }: Trouble): Tone => (count > 0 ? "bad" : "warn");

/** Nothing probes a provider while it is paused, so its recovery would go unseen. */
const unlessPaused = (trouble: Trouble, advice: string): Pick<Told, "advice" | "resume"> =>
  trouble.paused
    ? {
        advice: `It is also paused, so nothing tries it. Resume it, and the waiting mail goes as soon as it works.${stranded(trouble)}`,
        resume: { kind: "provider", name: trouble.subject ?? "" },
      }
    : { advice: advice + stranded(trouble) };

const firing =
  (tone: Tone) =>
  (trouble: Trouble): Told => ({
    tone,
    sentence: `The alert “${trouble.subject}” has been firing ${since(trouble)}.`,
    advice: inLocalTime(trouble.detail ?? ""),
    action: { label: "Open alerts", href: "/alerts" },
  });

const paused =
  (what: Pausable["kind"]) =>
  (trouble: Trouble): Told => ({
    tone: blocking(trouble),
    resume: { kind: what, name: trouble.subject ?? "" },
    sentence: waiting(trouble, `${trouble.detail} paused the ${what} ${trouble.subject}`),
    advice: "Resume it when the reason for the pause is gone. The waiting mail then goes by itself.",
    action: PROVIDERS,
  });

const TELLERS: Record<TroubleKind, (trouble: Trouble) => Told> = {
  engine_stalled: (trouble) => ({
    tone: "bad",
    sentence: waiting(trouble, "no engine is running"),
    advice: "Start a worker, or check the job that calls the cron routes. Nothing is lost meanwhile.",
    action: { label: "See what waits", href: "/messages?due=true" },
  }),
  credentials: (trouble) => ({
    tone: blocking(trouble),
    sentence: waiting(trouble, `${trouble.subject} refuses our key or account (${answering(trouble)})`),
    ...unlessPaused(
      trouble,
      "Put a working key in the settings and reload them, or settle the account. Queued mail then goes by itself.",
    ),
    action: PROVIDERS,
  }),
  outage: (trouble) => ({
    tone: blocking(trouble),
    sentence: waiting(trouble, `${trouble.subject} is down (${answering(trouble)})`),
    ...unlessPaused(
      trouble,
      "Check the provider's status page. Sendledger keeps probing, and sends the waiting mail when it recovers.",
    ),
    action: PROVIDERS,
  }),
  failing: (trouble) => ({
    tone: blocking(trouble),
    sentence: waiting(trouble, `${trouble.subject} keeps failing (${answering(trouble)})`),
    advice: `Read its last replies, and check its status page.${stranded(trouble)}`,
    action: PROVIDERS,
  }),
  sender_held: (trouble) => ({
    tone: blocking(trouble),
    sentence: waiting(trouble, `${trouble.subject} refuses to send from ${trouble.detail}`),
    advice: `Verify that sender or its domain at ${trouble.subject}, and its mail goes by itself. Other senders’ mail still goes.`,
    action: PROVIDERS,
  }),
  domain: (trouble) => ({
    tone: "warn",
    sentence: `The mail server of ${trouble.subject} has ${trouble.detail} mail for ${people(trouble)} ${since(trouble)}.`,
    advice: `Read its reply. ${trouble.detail === "deferred" ? "Deferred mail is tried again by itself." : "Retry the mail once the cause is gone."}`,
    action: { label: "Open recipient domains", href: "/domains" },
  }),
  provider_paused: paused("provider"),
  stream_paused: paused("stream"),
  app_paused: paused("app"),
  template_paused: paused("template"),
  throttled: (trouble) => ({
    tone: "warn",
    sentence: `Mail for ${people(trouble)} is waiting, because ${trouble.subject} has asked us to slow down ${since(trouble)}.`,
    advice: "Sendledger has lowered its rate, and sign-ups go first. If it lasts, ask the provider for a higher limit.",
    action: PROVIDERS,
  }),
  stream_late: (trouble) => ({
    tone: "bad",
    sentence: `Mail for ${people(trouble)} on the stream ${trouble.subject} has not gone out ${since(trouble)}.`,
    advice: "Mend the cause, then retry any that is in review. Secret mail that expires first must be asked for again.",
    action: {
      label: "See what waits",
      href: withParams("/messages", { stream: trouble.subject, state: OPEN_STATES.join() }),
    },
  }),
  backlog: (trouble) => ({
    tone: "warn",
    sentence: `Mail for ${people(trouble)} on the stream ${trouble.subject} has been waiting ${since(trouble)}, because ${trouble.detail}.`,
    advice: "It goes by itself when its turn comes, unless it expires first.",
    action: { label: "See what waits", href: trouble.path ?? "/messages" },
  }),
  critical_alert: firing("bad"),
  alert: firing("warn"),
  alert_ending: (trouble) => ({
    tone: "warn",
    sentence: `What raised the alert “${trouble.subject}” has passed.`,
    advice: "The alert resolves by itself within a minute, unless the trouble comes back.",
    action: { label: "Open alerts", href: "/alerts" },
  }),
  sign_ins_missed: (trouble) => ({
    tone: "warn",
    sentence: `Sign-in mail for ${people(trouble)} has expired before it could go, ${since(trouble)}.`,
    advice:
      "It is not kept, so each of them must ask the app for another. They are listed for a day, or until they do.",
    action: { label: "See who", href: "/verifications" },
  }),
  links_late: (trouble) => {
    const action = { label: "See who waits", href: "/verifications" };
    const stuck = `${people(trouble)} cannot finish signing up`;
    // The time and the cause are the oldest link's, and the others may have their own.
    const one = trouble.people === 1;
    if (trouble.subject === "unknown") {
      const sentence = `${stuck} unless their link arrived: ${one ? "it" : "the oldest"} has been in doubt ${since(trouble)}.`;
      return {
        tone: "bad",
        sentence,
        advice: "Look in the provider's own log, then mark the message as sent, or retry it.",
        action,
      };
    }
    const who = trouble.subject === "deferred" ? "their mail server asked us to wait" : undefined;
    const cause = trouble.subject
      ? `as ${who ?? `the provider ${OUTCOMES[trouble.subject as Outcome].told}`}`
      : "and it has not been tried yet";
    return {
      tone: "bad",
      sentence: `${stuck}: ${one ? "their" : "the oldest"} link has been unsent ${since(trouble)}, ${cause}.`,
      advice:
        trouble.inReview > 0
          ? "Mail that has stopped does not go by itself. Retry it from Review, once the cause is gone."
          : "Their mail is queued, and goes by itself once the cause is gone.",
      action,
    };
  },
  bounces: (trouble) => ({
    tone: "warn",
    sentence: `Mail to ${people(trouble)} has bounced ${since(trouble)} and they are now suppressed, ${trouble.detail} of them at ${trouble.subject}.`,
    advice: "Read a few of the bounces. If that domain's server is at fault, lift them together and retry.",
    action: {
      label: `Open those at ${trouble.subject}`,
      href: withParams("/suppressions", { domain: trouble.subject, reason: "invalid_recipient", since: trouble.since }),
    },
  }),
  lost_replies: (trouble) => ({
    tone: "warn",
    sentence: `Mail for ${people(trouble)} has been in doubt ${since(trouble)}, because the provider's replies were lost.`,
    advice: "Do not resend it. Sendledger repeats only what is safe, looks for evidence, and asks you about the rest.",
    action: { label: "See the messages", href: trouble.path ?? "/messages" },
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
    advice: `Sending is not affected, but “accepted” may be out of date. ${trouble.detail ?? CATCH_UP}`,
    action: PROVIDERS,
  }),
};

export const tellTrouble = (trouble: Trouble): Told => TELLERS[trouble.kind](trouble);
