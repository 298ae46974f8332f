import type { Series } from "@/components/charts/plot";
import type { DuplicateKind } from "@/lib/reports/duplicates";

interface Kind {
  label: string;
  counts: "request" | "message";
  color: Series["color"];
  meaning: string;
  advice: string;
}

export const DUPLICATES: Record<DuplicateKind, Kind> = {
  conflicts: {
    label: "Conflicts",
    counts: "request",
    color: "bad",
    meaning: "The app used a key again for a different request, which was refused and not sent.",
    advice:
      "If it was another message, the key is too coarse. If it was a retry, keep the named fields the same each time.",
  },
  suspected: {
    label: "Suspected",
    counts: "message",
    color: "warn",
    meaning: "The same recipient and content came under different keys, so both count as new mail.",
    advice:
      "Compare the two keys. One that holds an attempt number, a time or a random value makes every retry a new mail.",
  },
  possible: {
    label: "Possible",
    counts: "message",
    color: "accent",
    meaning: "Sendledger sent these again when a first copy may have arrived.",
    advice: "A person accepted that risk, or the stream is set to resend when unsure.",
  },
  replays: {
    label: "Replays",
    counts: "request",
    color: "plain",
    meaning: "The app sent the same request again, and got the first answer. Nothing was sent twice.",
    advice: "This is harmless: it is what keys are for.",
  },
};
